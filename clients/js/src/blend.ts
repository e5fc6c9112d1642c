// Poses between two frames.
import { blendClips, carriesClips } from "./clips.js";
import { JOINT_STRIDE, type Actor, type Frame, type Quaternion } from "./frame.js";
import type { Hair } from "./hair.js";

/** An actor as its recipe gives it, and where the joint of each of its cosmetic hairs is. */
export interface Played {
  actor: Actor;
  heads: Pick<Hair, "position" | "rotation" | "scale">[];
}

/** What a frame of recipes was evaluated from. */
export interface Recipes {
  keep(seconds: number): void;
  /** Undefined if that tick is no longer kept. */
  sample(actor: Actor, tick: number): Played | undefined;
}

/** Not a member, so that frames stay plain data. */
export const recipesOf = new WeakMap<Frame, Recipes>();

type Numbers = Float32Array | number[];

function lerp<List extends Numbers>(from: List, to: List, amount: number): List {
  const out = from.slice() as List;
  for (let i = 0; i < out.length; i++) out[i] += (to[i] - from[i]) * amount;
  return out;
}

/** A normalised sum, the shorter way round, of the quaternions at `at`. */
function blendRotation(from: Numbers, to: Numbers, amount: number, out: Numbers, at: number): void {
  let dot = 0;
  let square = 0;
  for (let i = at; i < at + 4; i++) dot += from[i] * to[i];
  for (let i = at; i < at + 4; i++) {
    out[i] = from[i] * (1 - amount) + to[i] * (dot < 0 ? -amount : amount);
    square += out[i] * out[i];
  }
  const factor = square > 0 ? 1 / Math.sqrt(square) : 0;
  for (let i = at; i < at + 4; i++) out[i] *= factor;
}

export function blendActors(from: Actor, to: Actor, amount: number): Actor {
  const rotation: Quaternion = [0, 0, 0, 1];
  blendRotation(from.rotation, to.rotation, amount, rotation, 0);
  const joints = lerp(from.joints, to.joints, amount);
  for (let at = 3; at < joints.length; at += JOINT_STRIDE) {
    blendRotation(from.joints, to.joints, amount, joints, at);
  }
  return {
    ...from,
    position: lerp(from.position, to.position, amount),
    rotation,
    joints,
    morphs: lerp(from.morphs, to.morphs, amount),
    curves: (carriesClips(from.rig) ? blendClips : lerp)(from.curves, to.curves, amount),
    rootMotion: {
      position: lerp(from.rootMotion.position, to.rootMotion.position, amount),
      yaw: from.rootMotion.yaw + (to.rootMotion.yaw - from.rootMotion.yaw) * amount,
    },
  };
}

function isContinuous(from: Actor, to: Actor): boolean {
  return (
    from.teleports === to.teleports &&
    from.joints.length === to.joints.length &&
    from.morphs.length === to.morphs.length &&
    from.curves.length === to.curves.length
  );
}

/** Hair that teleports or leaves holds its place. */
function blendHair(from: Hair, later: readonly Hair[], amount: number): Hair {
  const to = later.find(({ id, part }) => id === from.id && part === from.part);
  if (to?.teleports !== from.teleports || to.positions.length !== from.positions.length)
    return from;
  const rotation: Quaternion = [0, 0, 0, 1];
  blendRotation(from.rotation, to.rotation, amount, rotation, 0);
  const position = lerp(from.position, to.position, amount);
  const [scale] = lerp([from.scale], [to.scale], amount);
  return {
    ...from,
    position,
    rotation,
    scale,
    positions: lerp(from.positions, to.positions, amount),
  };
}

/** Whether the frame has only the pose that an earlier one brought. */
export function isHeld(frame: Frame, actor: Actor): boolean {
  return (actor.tick ?? frame.tick) !== frame.tick;
}

/**
 * `from` at `time`, with each actor on the way to its own next pose in the `later` frames. One that
 * teleports, leaves or has none yet holds its pose. Recipes are evaluated at that time, while they
 * are kept.
 */
export function blendFrames(from: Frame, later: readonly Frame[], time: number): Frame {
  const indexes: Map<number, Actor>[] = [];
  const find = (at: number, id: number) =>
    (indexes[at] ??= new Map(later[at].actors.map((actor) => [actor.id, actor]))).get(id);
  const blend = (actor: Actor) => {
    const start = actor.tick === undefined ? from.time : actor.tick / from.tickRate;
    for (const [at, frame] of later.entries()) {
      const next = find(at, actor.id);
      if (!next || !isContinuous(actor, next) || time === start) break;
      if (!isHeld(frame, next))
        return blendActors(actor, next, (time - start) / (frame.time - start));
    }
    return actor;
  };
  const recipes = recipesOf.get(from);
  const tick = from.tick + (time - from.time) * from.tickRate;
  const heads = new Map<number, Played["heads"]>();
  const actors = from.actors.map((actor) => {
    const played = recipes?.sample(actor, tick);
    if (played?.heads.length) heads.set(actor.id, played.heads);
    return played?.actor ?? blend(actor);
  });
  const amount = (time - from.time) / (later[0].time - from.time);
  const hair = from.hair?.map((each) => ({
    ...blendHair(each, later[0].hair ?? [], amount),
    ...heads.get(each.id)?.shift(),
  }));
  return { ...from, time, actors, ...(hair && { hair }) };
}
