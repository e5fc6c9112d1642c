import { Color } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";
import { drawShape } from "./shapes.js";

const COLOR = new Color("#ffb347");

export function drawColliders(debugDraw: DebugDraw, subject: OverlayContext): void {
  if (!subject.isSelected) return;
  for (const part of subject.figure.description.parts) {
    if (part.kind === "collider") drawShape(debugDraw, part, subject, COLOR);
  }
}
