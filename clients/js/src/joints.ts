// From local space to model or world space.
import { unknownName } from "./errors.js";
import { findJoint, localTransform } from "./frame.js";
import type { Actor, Quaternion, Transform, Vector } from "./frame.js";

export type Space = "model" | "world";

function origin(actor: Actor, space: Space): Transform {
  const scale: Vector = [actor.rig.scale, actor.rig.scale, actor.rig.scale];
  return space === "world"
    ? { position: actor.position, rotation: actor.rotation, scale }
    : { position: [0, 0, 0], rotation: [0, 0, 0, 1], scale };
}

function toMatrix({ position, rotation: [x, y, z, w], scale }: Transform): number[] {
  const axes = [
    [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w), 0],
    [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w), 0],
    [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y), 0],
  ];
  return [...axes.flatMap((axis, i) => axis.map((value) => value * scale[i])), ...position, 1];
}

export function multiplyMatrices(a: number[], b: number[]): number[] {
  return a.map((_, index) => {
    const row = index % 4;
    let sum = 0;
    for (let i = 0; i < 4; i++) sum += a[4 * i + row] * b[index - row + i];
    return sum;
  });
}

function multiplyRotations([x, y, z, w]: Quaternion, [i, j, k, r]: Quaternion): Quaternion {
  return [
    w * i + x * r + y * k - z * j,
    w * j - x * k + y * r + z * i,
    w * k + x * j - y * i + z * r,
    w * r - x * i - y * j - z * k,
  ];
}

/** A column-major 4x4 matrix for each joint, 16 numbers apart. */
export function jointMatrices(actor: Actor, space: Space = "world"): Float32Array {
  const root = toMatrix(origin(actor, space));
  const matrices: number[][] = [];
  actor.rig.parents.forEach((parent, joint) => {
    const local = toMatrix(localTransform(actor, joint));
    matrices.push(multiplyMatrices(parent < 0 ? root : matrices[parent], local));
  });
  return new Float32Array(matrices.flat());
}

/** Agrees with `jointMatrices` on positions. Only a matrix can hold the shear of uneven scale. */
export function jointTransforms(actor: Actor, space: Space = "world"): Transform[] {
  const matrices = jointMatrices(actor, space);
  const transforms: Transform[] = [];
  actor.rig.parents.forEach((parent, joint) => {
    const above = parent < 0 ? origin(actor, space) : transforms[parent];
    const { rotation, scale } = localTransform(actor, joint);
    const [x, y, z] = matrices.subarray(16 * joint + 12);
    transforms.push({
      position: [x, y, z],
      rotation: multiplyRotations(above.rotation, rotation),
      scale: [above.scale[0] * scale[0], above.scale[1] * scale[1], above.scale[2] * scale[2]],
    });
  });
  return transforms;
}

/** For more than a few joints, call `jointTransforms` once instead. */
export function jointTransform(actor: Actor, name: string, space: Space = "world"): Transform {
  const joint = findJoint(actor.rig, name);
  if (joint < 0) throw unknownName("joint", name, actor.rig.jointNames);
  return jointTransforms(actor, space)[joint];
}
