// Gives meshes a morph target that their file does not have.
import { BufferAttribute, type BufferGeometry, type Mesh } from "three";

import type { Sculpt } from "../results.js";

/** Of the sculpt's vertices, the geometry has those from `first` on. */
function addAttribute(
  geometry: BufferGeometry,
  name: "position" | "normal" | "color",
  target: number,
  { vertices, deltas, first }: { vertices: number[]; deltas: number[]; first: number },
): void {
  const { count } = geometry.getAttribute("position");
  // three.js needs every attribute to have every target.
  const targets = (geometry.morphAttributes[name] ??= []);
  while (targets.length <= target)
    targets.push(new BufferAttribute(new Float32Array(3 * count), 3));
  vertices.forEach((vertex, i) => {
    if (vertex < first || vertex >= first + count) return;
    targets[target].setXYZ(vertex - first, deltas[3 * i], deltas[3 * i + 1], deltas[3 * i + 2]);
  });
}

/** `meshes` are the primitives of the sculpt's node, and it becomes their number `target`. */
export function addTarget(meshes: Mesh[], sculpt: Sculpt, target: number): void {
  const { vertices } = sculpt;
  let first = 0;
  for (const mesh of meshes) {
    // Another node may show the same geometry.
    const geometry = (mesh.geometry = mesh.geometry.clone());
    geometry.morphTargetsRelative = true;
    addAttribute(geometry, "position", target, { vertices, deltas: sculpt.positions, first });
    if (geometry.hasAttribute("normal")) {
      addAttribute(geometry, "normal", target, { vertices, deltas: sculpt.normals, first });
    }
    if (geometry.morphAttributes.color) {
      addAttribute(geometry, "color", target, { vertices: [], deltas: [], first });
    }
    const weights = mesh.morphTargetInfluences ?? [];
    mesh.morphTargetInfluences = Array.from({ length: target + 1 }, (_, i) => weights[i] ?? 0);
    first += geometry.getAttribute("position").count;
  }
}
