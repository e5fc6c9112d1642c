// What an actor is playing, as a subscription with `clips` carries it in the actor's curves.
import type { Actor, Rig } from "./frame.js";

/** The curves of each slot: the clip, its time and length in milliseconds, and its weight. */
const STRIDE = 4;

export const MAX_PLAYING = 4;

export interface Playing {
  /** An index into the `clips` of a bake's manifest. */
  clip: number;
  time: number;
  duration: number;
  weight: number;
}

/** The manifest of a bake. docs/crowds.md describes it. */
export interface BakeManifest {
  version: number;
  character: string;
  image: string | null;
  width: number;
  height: number;
  matrices: number;
  frames: number;
  frames_per_row: number;
  error: number;
  meshes: { node: number; name: string; skinned: boolean; first_matrix: number }[];
  clips: BakedClip[];
}

export interface BakedClip {
  name: string | null;
  duration: number;
  first_frame: number;
  times: number[];
  error: number;
}

/** @internal */
export function carriesClips(rig: Rig): boolean {
  return !rig.jointNames.length && rig.curveNames[0] === "clip.0";
}

function readSlots(curves: Float32Array): Playing[] {
  const slots: Playing[] = [];
  for (let at = 0; at < curves.length; at += STRIDE) {
    const [time, duration, weight] = [curves[at + 1] / 1000, curves[at + 2] / 1000, curves[at + 3]];
    if (weight > 0) slots.push({ clip: Math.round(curves[at]), time, duration, weight });
  }
  return slots;
}

/** Up to four, with weights that add up to 1. With none, the actor is at rest. */
export function playingClips(actor: Actor): Playing[] {
  const slots = carriesClips(actor.rig) ? readSlots(actor.curves) : [];
  const total = slots.reduce((sum, { weight }) => sum + weight, 0);
  for (const slot of slots) slot.weight /= total;
  return slots;
}

/** Seconds from one time to another, the shorter way round the loop. */
function gap(from: Playing, to: Playing): number {
  const step = to.time - from.time;
  return from.duration > 0 ? step - from.duration * Math.round(step / from.duration) : 0;
}

function advance(from: Playing, to: Playing, amount: number): Playing {
  let time = from.time + gap(from, to) * amount;
  if (Math.abs(to.time - from.time) > from.duration / 2) {
    time -= from.duration * Math.floor(time / from.duration) || 0;
  }
  return { ...from, time, weight: from.weight + (to.weight - from.weight) * amount };
}

/** @internal Clips are matched by index, since they change slots as others come and go. */
export function blendClips(from: Float32Array, to: Float32Array, amount: number): Float32Array {
  const later = readSlots(to);
  const slots = readSlots(from).map((slot) => {
    const [next] = later
      .filter(({ clip }) => clip === slot.clip)
      .sort((a, b) => Math.abs(gap(slot, a)) - Math.abs(gap(slot, b)));
    if (!next) return { ...slot, weight: slot.weight * (1 - amount) };
    later.splice(later.indexOf(next), 1);
    return advance(slot, next, amount);
  });
  slots.push(...later.map((slot) => ({ ...slot, weight: slot.weight * amount })));
  const curves = new Float32Array(from.length);
  slots
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MAX_PLAYING)
    .forEach(({ clip, time, duration, weight }, slot) => {
      curves.set([clip, 1000 * time, 1000 * duration, weight], slot * STRIDE);
    });
  return curves;
}

/** A time as a frame of the texture, and the part of the way to the next. */
export function locateFrame(clip: BakedClip, time: number): [frame: number, part: number] {
  const { times } = clip;
  let [low, high] = [0, times.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle;
  }
  const part =
    time >= times[high] ? 1 : Math.max(0, (time - times[low]) / (times[high] - times[low]));
  return [clip.first_frame + low, part];
}
