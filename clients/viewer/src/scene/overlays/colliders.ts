import type { PartDescription } from "animd";
import type { Figure } from "animd/three";
import { Color, Quaternion, Vector3, type Object3D } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";

const COLOR = new Color("#ffb347");

interface Placement {
  centre: Vector3;
  rotation: Quaternion;
}

type DrawShape = (pen: Pen, part: PartDescription, at: Placement, subject: Subject) => void;

/** Not from the matrix, which scale may have sheared or mirrored. */
function worldRotation(object: Object3D): Quaternion {
  const rotation = object.quaternion.clone();
  object.traverseAncestors((ancestor) => rotation.premultiply(ancestor.quaternion));
  return rotation;
}

function place(figure: Figure, { joint, offset = [0, 0, 0] }: PartDescription): Placement {
  const anchor = (joint !== undefined && figure.joints.get(joint)) || figure;
  const rotation = worldRotation(anchor);
  const origin = new Vector3().setFromMatrixPosition(anchor.matrixWorld);
  return { centre: new Vector3(...offset).applyQuaternion(rotation).add(origin), rotation };
}

/** A param's name may end in an axis, as in "size.x". Zero if only the script knows. */
function lengthOf(written: number | string | undefined, { params }: Subject): number {
  if (typeof written !== "string") return written ?? 0;
  const vector = params[written.slice(0, -2)];
  const component = Array.isArray(vector) ? vector["xyz".indexOf(written.slice(-1))] : 0;
  return Number(params[written] ?? component);
}

/** By `shape`. */
const SHAPES: Partial<Record<string, DrawShape>> = {
  // Its outline alone, since a body has many that overlap.
  sphere: (pen, part, { centre }, subject) =>
    pen.circle(centre, subject.cameraRotation, lengthOf(part.radius, subject), COLOR),
};

export function drawColliders(pen: Pen, subject: Subject): void {
  if (!subject.isSelected) return;
  for (const part of subject.figure.description.parts) {
    if (part.shape === undefined) continue;
    const placement = place(subject.figure, part);
    pen.dot(placement.centre, COLOR);
    SHAPES[part.shape]?.(pen, part, placement, subject);
  }
}
