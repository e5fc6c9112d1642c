import type { HairMesh } from "animd/three";
import { Color, Vector3 } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";
import { placeOn } from "./anchor.js";

const LINK = new Color("#ff8ad8");
const FREE = new Color("#ffffff");
const PINNED = new Color("#ff4040");

/** The first guides cover the head, and more would hide each other. */
const MOST_GUIDES = 200;

function drawGuides(pen: Pen, { hair, matrixWorld }: HairMesh): void {
  const pointAt = (i: number) =>
    new Vector3().fromArray(hair.positions, 3 * i).applyMatrix4(matrixWorld);
  hair.counts.subarray(0, MOST_GUIDES).forEach((count, strand) => {
    const root = strand * hair.points;
    for (let i = root + 1; i < root + count; i++) pen.line(pointAt(i - 1), pointAt(i), LINK);
  });
}

export function drawParticles(pen: Pen, { figure }: Subject): void {
  for (const mesh of figure.hair.values()) drawGuides(pen, mesh);
  for (const part of figure.description.parts) {
    if (part.kind !== "chain" && part.kind !== "cloth") continue;
    const points = part.particles.map(({ joint, offset }) => placeOn(figure, joint, offset).centre);
    for (const [a, b] of part.links) pen.line(points[a], points[b], LINK);
    part.particles.forEach(({ pinned }, index) => pen.dot(points[index], pinned ? PINNED : FREE));
  }
}
