import { Color } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";
import { drawShape } from "./shapes.js";

const COLOR = new Color("#ffb347");

export function drawColliders(pen: Pen, subject: Subject): void {
  if (!subject.isSelected) return;
  for (const part of subject.figure.description.parts) {
    if (part.kind === "collider") drawShape(pen, part, subject, COLOR);
  }
}
