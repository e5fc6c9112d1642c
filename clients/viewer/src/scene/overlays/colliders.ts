import type { ColliderDescription, Vector } from "animd";
import { Color, Quaternion, Vector3 } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";
import { placeOn, type Placement } from "./anchor.js";

const COLOR = new Color("#ffb347");
const FORWARD = new Vector3(0, 0, 1);
/** Metres of a plane that are drawn, around the actor. */
const PLANE_RADIUS = 1;

type DrawShape = (pen: Pen, part: ColliderDescription, at: Placement, subject: Subject) => void;

/** A param's name may end in an axis, as in "size.x". Zero if only the script knows. */
function lengthOf(written: number | string | undefined, { params }: Subject): number {
  if (typeof written !== "string") return written ?? 0;
  const vector = params[written.slice(0, -2)];
  const component = Array.isArray(vector) ? vector["xyz".indexOf(written.slice(-1))] : 0;
  return Number(params[written] ?? component);
}

function vectorOf(written: Vector | string | undefined, { params }: Subject): Vector {
  const value = typeof written === "string" ? params[written] : written;
  return Array.isArray(value) ? value : [0, 0, 0];
}

function place(part: ColliderDescription, farEnd: boolean, subject: Subject): Placement {
  const offset = vectorOf(farEnd ? part.to_offset : part.offset, subject);
  if (part.space) return { centre: new Vector3(...offset), rotation: new Quaternion() };
  return placeOn(subject.figure, (farEnd ? part.to : undefined) ?? part.joint, offset);
}

/** Round shapes get their outline alone, since a body has many that overlap. */
const SHAPES: Record<ColliderDescription["shape"], DrawShape> = {
  sphere(pen, part, { centre }, subject) {
    pen.circle(centre, subject.cameraRotation, lengthOf(part.radius, subject), COLOR);
  },

  capsule(pen, part, { centre }, subject) {
    const [end, radius] = [place(part, true, subject).centre, lengthOf(part.radius, subject)];
    const view = FORWARD.clone().applyQuaternion(subject.cameraRotation);
    for (const point of [centre, end]) pen.circle(point, subject.cameraRotation, radius, COLOR);
    for (const side of [radius, -radius]) {
      const aside = end.clone().sub(centre).cross(view).setLength(side);
      pen.line(centre.clone().add(aside), end.clone().add(aside), COLOR);
    }
  },

  box(pen, part, { centre, rotation }, subject) {
    const size = new Vector3(...vectorOf(part.size, subject));
    const turn = rotation.clone().multiply(new Quaternion(...(part.rotation ?? [0, 0, 0, 1])));
    const corner = (bits: number) =>
      new Vector3(bits & 1, (bits >> 1) & 1, bits >> 2)
        .subScalar(0.5)
        .multiply(size)
        .applyQuaternion(turn)
        .add(centre);
    for (let bits = 0; bits < 8; bits++) {
      for (const axis of [1, 2, 4])
        if (bits & axis) pen.line(corner(bits ^ axis), corner(bits), COLOR);
    }
  },

  plane(pen, part, { centre, rotation }, subject) {
    const normal = new Vector3(...vectorOf(part.normal, subject)).normalize();
    normal.applyQuaternion(rotation);
    const nearest = subject.figure.position.clone().sub(centre).projectOnPlane(normal).add(centre);
    pen.circle(nearest, new Quaternion().setFromUnitVectors(FORWARD, normal), PLANE_RADIUS, COLOR);
    pen.line(nearest, nearest.clone().addScaledVector(normal, PLANE_RADIUS / 5), COLOR);
  },
};

export function drawColliders(pen: Pen, subject: Subject): void {
  if (!subject.isSelected) return;
  for (const part of subject.figure.description.parts) {
    if (part.kind !== "collider") continue;
    const placement = place(part, false, subject);
    pen.dot(placement.centre, COLOR);
    SHAPES[part.shape](pen, part, placement, subject);
  }
}
