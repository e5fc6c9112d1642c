import { Color, Vector3 } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";

const SELECTED = new Color("#6dffdd");
const OTHER = new Color("#8fb4ff");
const JOINT = new Color("#ffffff");

export function drawSkeleton(pen: Pen, { figure, isSelected }: Subject): void {
  const [start, end] = [new Vector3(), new Vector3()];
  for (const { name, parent } of figure.description.joints) {
    const joint = figure.joints.get(name);
    const above = parent === null ? undefined : figure.joints.get(parent);
    if (!joint) continue;
    pen.dot(end.setFromMatrixPosition(joint.matrixWorld), JOINT);
    if (!above) continue;
    pen.line(start.setFromMatrixPosition(above.matrixWorld), end, isSelected ? SELECTED : OTHER);
  }
}
