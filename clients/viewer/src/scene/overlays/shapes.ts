// Spheres, capsules, boxes and planes, as a script describes them.
import type { ColliderDescription, Vector } from "animd";
import type { Figure } from "animd/three";
import { Quaternion, Vector3, type Color } from "three";

import type { Subject } from "../overlays.js";
import type { Pen } from "../pen.js";
import { placeOn, type Placement } from "./anchor.js";

const FORWARD = new Vector3(0, 0, 1);
/** Metres of a plane that are drawn, around the actor. */
const PLANE_RADIUS = 1;

type Shape = Omit<ColliderDescription, "kind">;
type DrawShape = (pen: Pen, part: Shape, at: Placement, subject: Subject, color: Color) => void;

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

/** How much larger than at rest the joint is, and so its shapes. */
function growthOf({ joints, description }: Figure, name?: string): number {
  const object = name === undefined ? undefined : joints.get(name);
  let atRest = description.scale;
  for (let next: string | null | undefined = name; next;) {
    const joint = description.joints.find((each) => each.name === next);
    atRest *= Math.abs(joint?.scale[0] ?? 1);
    next = joint?.parent;
  }
  if (!object || !atRest) return 1;
  return new Vector3().setFromMatrixColumn(object.matrixWorld, 0).length() / atRest;
}

function radiusOf(part: Shape, subject: Subject): number {
  return lengthOf(part.radius, subject) * growthOf(subject.figure, part.joint);
}

function place(part: Shape, farEnd: boolean, subject: Subject): Placement {
  const offset = vectorOf(farEnd ? part.to_offset : part.offset, subject);
  if (part.space) return { centre: new Vector3(...offset), rotation: new Quaternion() };
  const joint = (farEnd ? part.to : undefined) ?? part.joint;
  const grown = new Vector3(...offset).multiplyScalar(growthOf(subject.figure, joint));
  return placeOn(subject.figure, joint, grown.toArray());
}

/** Round shapes get their outline alone, since a body has many that overlap. */
const SHAPES: Record<Shape["shape"], DrawShape> = {
  sphere(pen, part, { centre }, subject, color) {
    pen.circle(centre, subject.cameraRotation, radiusOf(part, subject), color);
  },

  capsule(pen, part, { centre }, subject, color) {
    const [end, radius] = [place(part, true, subject).centre, radiusOf(part, subject)];
    const view = FORWARD.clone().applyQuaternion(subject.cameraRotation);
    for (const point of [centre, end]) pen.circle(point, subject.cameraRotation, radius, color);
    for (const side of [radius, -radius]) {
      const aside = end.clone().sub(centre).cross(view).setLength(side);
      pen.line(centre.clone().add(aside), end.clone().add(aside), color);
    }
  },

  box(pen, part, { centre, rotation }, subject, color) {
    const size = new Vector3(...vectorOf(part.size, subject));
    size.multiplyScalar(growthOf(subject.figure, part.joint));
    const turn = rotation.clone().multiply(new Quaternion(...(part.rotation ?? [0, 0, 0, 1])));
    const corner = (bits: number) =>
      new Vector3(bits & 1, (bits >> 1) & 1, bits >> 2)
        .subScalar(0.5)
        .multiply(size)
        .applyQuaternion(turn)
        .add(centre);
    for (let bits = 0; bits < 8; bits++) {
      for (const axis of [1, 2, 4])
        if (bits & axis) pen.line(corner(bits ^ axis), corner(bits), color);
    }
  },

  plane(pen, part, { centre, rotation }, subject, color) {
    const normal = new Vector3(...vectorOf(part.normal, subject)).normalize();
    normal.applyQuaternion(rotation);
    const nearest = subject.figure.position.clone().sub(centre).projectOnPlane(normal).add(centre);
    pen.circle(nearest, new Quaternion().setFromUnitVectors(FORWARD, normal), PLANE_RADIUS, color);
    pen.line(nearest, nearest.clone().addScaledVector(normal, PLANE_RADIUS / 5), color);
  },
};

export function drawShape(pen: Pen, part: Shape, subject: Subject, color: Color): void {
  const placement = place(part, false, subject);
  pen.dot(placement.centre, color);
  SHAPES[part.shape](pen, part, placement, subject, color);
}
