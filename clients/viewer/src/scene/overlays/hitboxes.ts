import { Color } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";
import { drawShape } from "./shapes.js";

const ON = new Color("#ff5c7a");
const OFF = new Color("#565d6b");
const WEAPON = new Color("#fff06a");

export function drawHitboxes(debugDraw: DebugDraw, subject: OverlayContext): void {
  for (const part of subject.figure.description.parts) {
    if (part.kind === "weapon") drawShape(debugDraw, part, subject, WEAPON);
    if (part.kind !== "hitbox") continue;
    drawShape(debugDraw, part, subject, subject.hitboxesOff.includes(part.name) ? OFF : ON);
  }
}
