import { Color } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";
import { placeOn } from "./anchor.js";

const LINK = new Color("#ff8ad8");
const FREE = new Color("#ffffff");
const PINNED = new Color("#ff4040");

export function drawParticles(pen: Pen, { figure }: Subject): void {
  for (const part of figure.description.parts) {
    if (part.kind !== "chain" && part.kind !== "cloth") continue;
    const points = part.particles.map(({ joint, offset }) => placeOn(figure, joint, offset).centre);
    for (const [a, b] of part.links) pen.line(points[a], points[b], LINK);
    part.particles.forEach(({ pinned }, index) => pen.dot(points[index], pinned ? PINNED : FREE));
  }
}
