import type { Vector } from "animd";
import { Color } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";
import { drawShape } from "./shapes.js";

const COLOR = new Color("#ffb347");
const MOVER = new Color("#6ee7b7");

export function drawColliders(debugDraw: DebugDraw, subject: OverlayContext): void {
  if (!subject.isSelected) return;
  for (const part of subject.figure.description.parts) {
    if (part.kind === "collider") drawShape(debugDraw, part, subject, COLOR);
    if (part.kind !== "mover") continue;
    const { name, radius, height } = part;
    const [offset, to_offset]: Vector[] = [
      [0, radius, 0],
      [0, height - radius, 0],
    ];
    drawShape(debugDraw, { name, shape: "capsule", radius, offset, to_offset }, subject, MOVER);
  }
}
