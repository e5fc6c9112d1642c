import type { Rig } from "../frame.js";
import { check, type ByteReader } from "./bytes.js";

const MAX_JOINTS = 4096;
const MAX_SCALARS = 4096;

/** Those of the actor itself: its position, rotation and root motion. */
export const ACTOR_CHANNELS = 12;
export const JOINT_CHANNELS = 9;

export function channelCount(rig: Rig): number {
  const scalars = rig.morphNames.length + rig.curveNames.length;
  return ACTOR_CHANNELS + JOINT_CHANNELS * rig.jointNames.length + scalars;
}

function readParent(reader: ByteReader, joint: number): number {
  const parent = reader.varint() - 1;
  check(parent < joint, "a joint's parent does not come before it");
  return parent;
}

export function readRig(reader: ByteReader): Rig {
  const character = reader.text();
  const scale = reader.f32();
  const flags = reader.u8();
  check(Number.isFinite(scale), "a rig's scale is not finite");
  check(flags <= 1, "a rig has unknown flags");
  const [joints, morphs, curves] = [reader.varint(), reader.varint(), reader.varint()];
  check(joints <= MAX_JOINTS && morphs + curves <= MAX_SCALARS, "a rig is too large");
  return {
    character,
    scale,
    hasRootMotion: flags === 1,
    jointNames: reader.repeat(joints, () => reader.text()),
    morphNames: reader.repeat(morphs, () => reader.text()),
    curveNames: reader.repeat(curves, () => reader.text()),
    parents: reader.repeat(joints, (joint) => readParent(reader, joint)),
  };
}

export function readRest(reader: ByteReader, rig: Rig): Float32Array {
  const rest = reader.floats(channelCount(rig) - ACTOR_CHANNELS);
  check(rest.every(Number.isFinite), "a rest value is not finite");
  return rest;
}
