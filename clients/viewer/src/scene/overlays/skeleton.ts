import { Color, Vector3 } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";

const SELECTED = new Color("#6dffdd");
const OTHER = new Color("#8fb4ff");
const JOINT = new Color("#ffffff");

export function drawSkeleton(debugDraw: DebugDraw, { figure, isSelected }: OverlayContext): void {
  const [start, end] = [new Vector3(), new Vector3()];
  for (const { name, parent } of figure.description.joints) {
    const joint = figure.joints.get(name);
    const above = parent === null ? undefined : figure.joints.get(parent);
    if (!joint) continue;
    debugDraw.dot(end.setFromMatrixPosition(joint.matrixWorld), JOINT);
    if (!above) continue;
    debugDraw.line(
      start.setFromMatrixPosition(above.matrixWorld),
      end,
      isSelected ? SELECTED : OTHER,
    );
  }
}
