import type { HairMesh } from "animd/three";
import { Color, Vector3 } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";
import { placeOn } from "./anchor.js";

const LINK = new Color("#ff8ad8");
const FREE = new Color("#ffffff");
const PINNED = new Color("#ff4040");

/** The first guides cover the head, and more would hide each other. */
const MAX_GUIDES = 200;

function drawGuides(debugDraw: DebugDraw, { hair, matrixWorld }: HairMesh): void {
  const pointAt = (i: number) =>
    new Vector3().fromArray(hair.positions, 3 * i).applyMatrix4(matrixWorld);
  hair.counts.subarray(0, MAX_GUIDES).forEach((count, strand) => {
    const root = strand * hair.points;
    for (let i = root + 1; i < root + count; i++) debugDraw.line(pointAt(i - 1), pointAt(i), LINK);
  });
}

export function drawParticles(debugDraw: DebugDraw, { figure }: OverlayContext): void {
  for (const mesh of figure.hair.values()) drawGuides(debugDraw, mesh);
  for (const part of figure.description.parts) {
    if (part.kind !== "chain" && part.kind !== "cloth") continue;
    const points = part.particles.map(({ joint, offset }) => placeOn(figure, joint, offset).centre);
    for (const [a, b] of part.links) debugDraw.line(points[a], points[b], LINK);
    part.particles.forEach(({ pinned }, index) =>
      debugDraw.dot(points[index], pinned ? PINNED : FREE),
    );
  }
}
