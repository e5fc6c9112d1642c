import type { Figure } from "animd/three";
import { Box3, Vector3, type Raycaster } from "three";

/** Skinning every vertex of a crowd would take seconds. */
const MAX_MEASURED = 12;

function jointBounds(figure: Figure): Box3 {
  const box = new Box3();
  const point = new Vector3();
  for (const joint of figure.joints.values()) {
    box.expandByPoint(point.setFromMatrixPosition(joint.matrixWorld));
  }
  return box.isEmpty() ? box.expandByPoint(figure.position) : box;
}

/** Cheap enough for every render: skinned meshes are guessed from the joints. */
export function roughBounds(figure: Figure): Box3 {
  const box = jointBounds(figure);
  box.expandByScalar(0.08 * box.getSize(new Vector3()).length());
  for (const mesh of figure.meshes) {
    if (!("isSkinnedMesh" in mesh)) box.expandByObject(mesh);
  }
  return box;
}

/** A box for each figure, in its present pose. */
export function measure(figures: Figure[]): Box3[] {
  return figures.map((figure) => {
    const isMeasured = figure.meshes.length && figures.length <= MAX_MEASURED;
    return isMeasured ? new Box3().setFromObject(figure, true) : roughBounds(figure);
  });
}

export function unionOf(boxes: Box3[]): Box3 {
  return boxes.reduce((union, box) => union.union(box), new Box3());
}

export function pick(figures: Figure[], { ray }: Raycaster): Figure | undefined {
  const hits = figures.flatMap((figure) => {
    const hit = ray.intersectBox(roughBounds(figure), new Vector3());
    return hit ? [{ figure, distance: hit.distanceTo(ray.origin) }] : [];
  });
  return hits.sort((a, b) => a.distance - b.distance).at(0)?.figure;
}
