// Decoded frames. Nothing changes one after it is made, so they are safe to keep.
import type { Hair } from "./hair.js";
import type { Quaternion, Transform, Vector } from "./protocol.js";

export type { Quaternion, Transform, Vector };

/** The numbers for each joint in `Actor.joints`: position (3), rotation (4), scale (3). */
export const JOINT_STRIDE = 10;

/** What the actors of one character share. */
export interface Rig {
  readonly character: string;
  /** From the file's units to model space. */
  readonly scale: number;
  readonly hasRootMotion: boolean;
  readonly jointNames: readonly string[];
  readonly morphNames: readonly string[];
  readonly curveNames: readonly string[];
  /** An earlier joint, or -1. */
  readonly parents: readonly number[];
}

export interface RootMotion {
  readonly position: Vector;
  /** Degrees. */
  readonly yaw: number;
}

export interface Pose {
  readonly position: Vector;
  readonly rotation: Quaternion;
  /** In local space, `JOINT_STRIDE` numbers to a joint. */
  readonly joints: Float32Array;
  readonly morphs: Float32Array;
  readonly curves: Float32Array;
  /** In all so far. Zero if the rig has none. */
  readonly rootMotion: RootMotion;
}

export interface Actor extends Pose {
  readonly id: number;
  readonly name: string;
  readonly rig: Rig;
  /** In all so far. */
  readonly teleports: number;
  /** With mixed rates: the tick of this pose, which may be before the frame's. */
  readonly tick?: number;
  /** With mixed rates: ticks from one of its poses to the next. */
  readonly interval?: number;
}

export interface Frame {
  readonly world: string;
  readonly subscription: number;
  readonly epoch: number;
  readonly sequence: number;
  readonly tick: number;
  readonly time: number;
  readonly tickRate: number;
  /** Ticks from one frame to the next. */
  readonly interval: number;
  readonly isKey: boolean;
  /** Of its message, in bytes. */
  readonly size: number;
  /** By ascending id. */
  readonly actors: readonly Actor[];
  /** In the format "hair", which has no actors; and in "recipe", that which is cosmetic. */
  readonly hair?: readonly Hair[];
}

export function findActor(frame: Frame, name: string): Actor | undefined {
  return frame.actors.find((actor) => actor.name === name);
}

/** The joint's index, or -1. */
export function findJoint(rig: Rig, name: string): number {
  return rig.jointNames.indexOf(name);
}

export function localTransform(actor: Actor, joint: number): Transform {
  const [x, y, z, i, j, k, w, sx, sy, sz] = actor.joints.subarray(joint * JOINT_STRIDE);
  return { position: [x, y, z], rotation: [i, j, k, w], scale: [sx, sy, sz] };
}
