// The structs of include/animd/sim.h.
import { SimulationError } from "../errors.js";
import type { Actor, Quaternion, Rig, Vector } from "../frame.js";
import type { OverlapParams, Params } from "../methods.js";
import type { Hit, Json, LayerState, ParamValue, WorldEvent } from "../results.js";
import type { Argument } from "../wasm/instance.js";
import type { StructReader } from "../wasm/struct_reader.js";

/** Of the structs that have a double or an int64_t. */
export const WIDE = 8;
// ports/wasm/sim.c asserts these.
export const ACTOR_SIZE = 80;
export const RIG_SIZE = 56;

export interface SimulationRig extends Rig {
  readonly layerNames: readonly string[];
  /** Their defaults. */
  readonly params: Readonly<Record<string, ParamValue>>;
}

export type UnposedActor = Omit<Actor, "joints" | "morphs" | "curves">;

const texts = (list: StructReader, count: number) => list.list(count, () => list.text());
const doubles = (from: StructReader): Vector => [from.f64(), from.f64(), from.f64()];

export function readParam(from: StructReader): [string, ParamValue] {
  const [BOOL, VEC3, TRIGGER] = [2, 3, 4];
  const [name, type, value] = [from.text(), from.i32(), doubles(from)];
  return [name, type === VEC3 ? value : type === BOOL || type === TRIGGER ? !!value[0] : value[0]];
}

export function readRig(from: StructReader): SimulationRig {
  const character = from.text();
  const [joints, morphs, curves, layers, parents, params] = from.list(6, () => from.target());
  const [jointCount, morphCount, curveCount, layerCount, paramCount] = from.list(5, () =>
    from.i32(),
  );
  return {
    character,
    hasRootMotion: !!from.i32(),
    scale: from.f32(),
    jointNames: texts(joints, jointCount),
    morphNames: texts(morphs, morphCount),
    curveNames: texts(curves, curveCount),
    layerNames: texts(layers, layerCount),
    parents: parents.list(jointCount, () => parents.i32()),
    params: Object.fromEntries(params.list(paramCount, readParam, WIDE)),
  };
}

export function readActor(from: StructReader, rigAt: (address: number) => Rig): UnposedActor {
  return {
    name: from.text(),
    rig: rigAt(from.u32()),
    rootMotion: { position: doubles(from), yaw: from.f64() },
    position: [from.f32(), from.f32(), from.f32()],
    rotation: [from.f32(), from.f32(), from.f32(), from.f32()],
    id: from.u32(),
    teleports: from.u32(),
  };
}

export function readState(from: StructReader): Omit<LayerState, "leader"> {
  from.text();
  return { state: from.text(), time: from.f64(), phase: from.f64(), weight: from.f64() };
}

/** All but `timeScale` are zero without a mover. */
export interface Motion {
  timeScale: number;
  velocity: Vector;
  groundNormal: Vector;
  grounded: boolean;
}

export function readMotion(from: StructReader): Motion {
  const [timeScale, velocity, groundNormal] = [from.f64(), doubles(from), doubles(from)];
  return { timeScale, velocity, groundNormal, grounded: !!from.i32() };
}

export function readEvent(from: StructReader): WorldEvent {
  const [tick, id, name, actor] = [from.i64(), from.text(), from.text(), from.textOrNull()];
  return { id, tick, actor, name, data: JSON.parse(from.text()) as Json };
}

export function readHit(from: StructReader): Hit {
  const [actor, hitbox, level] = from.list(3, () => from.textOrNull());
  const tags = texts(from.target(), from.i32());
  const place = { distance: from.f64(), position: doubles(from), normal: doubles(from) };
  return { ...(level === null ? { actor, hitbox } : { level }), ...place, tags } as Hit;
}

type Local<Query> = Omit<Query, "world" | "view">;
export type RaycastQuery = Local<Params<"world.raycast">>;
export type SweepQuery = Local<Params<"world.sweep">>;
export type OverlapQuery = Local<OverlapParams> & ({ radius: number } | { size: Vector });
export type Query = Partial<RaycastQuery & SweepQuery & OverlapQuery>;

const QUERY_KEYS = {
  raycast: ["origin", "direction", "distance"],
  sweep: ["origin", "direction", "distance", "radius"],
  overlap: ["position", "radius", "to", "size", "rotation"],
};
const COMMON_QUERY_KEYS = ["limit", "time", "rate", "ignore", "tags", "levels", "hitboxes"];
const SKIP_HITBOXES = 1;
const SKIP_LEVELS = 2;

function numbers(
  key: string,
  value: number | Vector | Quaternion | undefined,
  count = 1,
): Argument {
  if (value === undefined) return null;
  const list = [value].flat();
  if (list.length !== count || list.some((item) => typeof item !== "number"))
    throw new SimulationError(`${key} must be ${count === 1 ? "a number" : `${count} numbers`}`);
  return Float64Array.from(list);
}

export function checkNames(key: string, names: readonly string[]): readonly string[] {
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  throw new SimulationError(`${key} must be a list of names`);
}

export function checkWhole(key: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least && value < 2 ** 31) return value;
  throw new SimulationError(`${key} must be a whole number from ${least} up, not ${value}`);
}

export function writeQuery(kind: keyof typeof QUERY_KEYS, query: Query): Argument {
  const keys = [...QUERY_KEYS[kind], ...COMMON_QUERY_KEYS];
  const unknown = Object.keys(query).find((key) => !keys.includes(key));
  if (unknown) throw new SimulationError(`${kind} has no '${unknown}'; it has ${keys.join(", ")}`);
  const { ignore = [], tags, levels, hitboxes = true, limit } = query;
  return [
    Object.keys(QUERY_KEYS).indexOf(kind),
    limit === undefined ? 0 : checkWhole("limit", limit, 1),
    numbers(keys[0], query.origin ?? query.position, 3),
    numbers("direction", query.direction, 3),
    numbers("distance", query.distance),
    numbers("radius", query.radius),
    numbers("to", query.to, 3),
    numbers("size", query.size, 3),
    numbers("rotation", query.rotation, 4),
    numbers("time", query.time),
    numbers("rate", query.rate),
    checkNames("ignore", ignore),
    tags && checkNames("tags", tags),
    ignore.length,
    tags?.length,
    levels && checkNames("levels", levels),
    levels?.length,
    (hitboxes ? 0 : SKIP_HITBOXES) | (levels?.length === 0 ? SKIP_LEVELS : 0),
  ];
}
