import { Color } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";
import { drawShape } from "./shapes.js";

const ON = new Color("#ff5c7a");
const OFF = new Color("#565d6b");
const WEAPON = new Color("#fff06a");

export function drawHitboxes(pen: Pen, subject: Subject): void {
  for (const part of subject.figure.description.parts) {
    if (part.kind === "weapon") drawShape(pen, part, subject, WEAPON);
    if (part.kind !== "hitbox") continue;
    drawShape(pen, part, subject, subject.hitboxesOff.includes(part.name) ? OFF : ON);
  }
}
