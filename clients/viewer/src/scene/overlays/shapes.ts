// Spheres, capsules, boxes and planes, as a script describes them.
import type { ColliderDescription, Vector } from "animd";
import type { Figure } from "animd/three";
import { Quaternion, Vector3, type Color } from "three";

import type { OverlayContext } from "../overlays.js";
import type { DebugDraw } from "../debug_draw.js";
import { placeOn, type Placement } from "./anchor.js";

const FORWARD = new Vector3(0, 0, 1);
/** Metres of a plane that are drawn, around the actor. */
const PLANE_RADIUS = 1;

type Shape = Omit<ColliderDescription, "kind">;
type DrawShape = (
  debugDraw: DebugDraw,
  part: Shape,
  at: Placement,
  subject: OverlayContext,
  color: Color,
) => void;

/** A param's name may end in an axis, as in "size.x". Zero if only the script knows. */
function lengthOf(written: number | string | undefined, { params }: OverlayContext): number {
  if (typeof written !== "string") return written ?? 0;
  const vector = params[written.slice(0, -2)];
  const component = Array.isArray(vector) ? vector["xyz".indexOf(written.slice(-1))] : 0;
  return Number(params[written] ?? component);
}

function vectorOf(written: Vector | string | undefined, { params }: OverlayContext): Vector {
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

function radiusOf(part: Shape, subject: OverlayContext): number {
  return lengthOf(part.radius, subject) * growthOf(subject.figure, part.joint);
}

function place(part: Shape, farEnd: boolean, subject: OverlayContext): Placement {
  const offset = vectorOf(farEnd ? part.to_offset : part.offset, subject);
  if (part.space) return { centre: new Vector3(...offset), rotation: new Quaternion() };
  const joint = (farEnd ? part.to : undefined) ?? part.joint;
  const grown = new Vector3(...offset).multiplyScalar(growthOf(subject.figure, joint));
  return placeOn(subject.figure, joint, grown.toArray());
}

/** Round shapes get their outline alone, since a body has many that overlap. */
const SHAPES: Record<Shape["shape"], DrawShape> = {
  sphere(debugDraw, part, { centre }, subject, color) {
    debugDraw.circle(centre, subject.cameraRotation, radiusOf(part, subject), color);
  },

  capsule(debugDraw, part, { centre }, subject, color) {
    const [end, radius] = [place(part, true, subject).centre, radiusOf(part, subject)];
    const view = FORWARD.clone().applyQuaternion(subject.cameraRotation);
    for (const point of [centre, end])
      debugDraw.circle(point, subject.cameraRotation, radius, color);
    for (const side of [radius, -radius]) {
      const aside = end.clone().sub(centre).cross(view).setLength(side);
      debugDraw.line(centre.clone().add(aside), end.clone().add(aside), color);
    }
  },

  box(debugDraw, part, { centre, rotation }, subject, color) {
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
        if (bits & axis) debugDraw.line(corner(bits ^ axis), corner(bits), color);
    }
  },

  plane(debugDraw, part, { centre, rotation }, subject, color) {
    const normal = new Vector3(...vectorOf(part.normal, subject)).normalize();
    normal.applyQuaternion(rotation);
    const nearest = subject.figure.position.clone().sub(centre).projectOnPlane(normal).add(centre);
    debugDraw.circle(
      nearest,
      new Quaternion().setFromUnitVectors(FORWARD, normal),
      PLANE_RADIUS,
      color,
    );
    debugDraw.line(nearest, nearest.clone().addScaledVector(normal, PLANE_RADIUS / 5), color);
  },
};

export function drawShape(
  debugDraw: DebugDraw,
  part: Shape,
  subject: OverlayContext,
  color: Color,
): void {
  const placement = place(part, false, subject);
  debugDraw.dot(placement.centre, color);
  SHAPES[part.shape](debugDraw, part, placement, subject, color);
}
