// Hides a correction: the error is kept as an offset from the new pose, and fades out.
import { JOINT_STRIDE, type Actor, type Quaternion, type Vector } from "../frame.js";

type Numbers = Float32Array | number[];

/** Writes a times b at `at`, or with a `sign` of -1, a times the inverse of b. */
function multiply(a: Numbers, b: Numbers, sign: number, out: Numbers, at: number): void {
  const [x, y, z, w] = [a[at], a[at + 1], a[at + 2], a[at + 3]];
  const [i, j, k, r] = [sign * b[at], sign * b[at + 1], sign * b[at + 2], b[at + 3]];
  out[at] = w * i + x * r + y * k - z * j;
  out[at + 1] = w * j + y * r + z * i - x * k;
  out[at + 2] = w * k + z * r + x * j - y * i;
  out[at + 3] = w * r - x * i - y * j - z * k;
}

/** All of a pose in one run, whose first joint is the actor's placement. */
function flatten({ position, rotation, joints, morphs }: Actor): number[] {
  return [...position, ...rotation, 1, 1, 1, ...joints, ...morphs];
}

export class PoseError {
  private readonly offset: number[];
  /** Where the joints end. */
  private readonly end: number;
  private readonly teleports: number;

  /** The two must have one rig. */
  constructor(shown: Actor, corrected: Actor) {
    const [from, to] = [flatten(shown), flatten(corrected)];
    this.teleports = corrected.teleports;
    this.end = JOINT_STRIDE + shown.joints.length;
    this.offset = from.map((value, i) => value - to[i]);
    for (let at = 3; at < this.end; at += JOINT_STRIDE) multiply(from, to, -1, this.offset, at);
  }

  /** A teleport ends it. */
  fits(actor: Actor): boolean {
    return actor.teleports === this.teleports;
  }

  /** The actor with that much of the error, from 0 to 1. */
  addTo(actor: Actor, weight: number): Actor {
    const { offset, end } = this;
    const pose = flatten(actor);
    const out = pose.map((value, i) => value + weight * offset[i]);
    for (let at = 3; at < end; at += JOINT_STRIDE) {
      const [x, y, z, w] = offset.slice(at, at + 4);
      const sine = Math.hypot(x, y, z);
      const angle = weight * Math.atan2(sine, Math.abs(w));
      const factor = sine && ((w < 0 ? -1 : 1) * Math.sin(angle)) / sine;
      [out[at], out[at + 1], out[at + 2]] = [factor * x, factor * y, factor * z];
      out[at + 3] = Math.cos(angle);
      multiply(out, pose, 1, out, at);
    }
    return {
      ...actor,
      position: out.slice(0, 3) as Vector,
      rotation: out.slice(3, 7) as Quaternion,
      joints: new Float32Array(out.slice(JOINT_STRIDE, end)),
      morphs: new Float32Array(out.slice(end)),
    };
  }
}
