// The params and result of each method, by its name. protocol.ts has the definitions.
import type { BakeManifest } from "./clips.js";
import type { RpcError } from "./errors.js";
import type { Vector } from "./frame.js";
import type { Methods as Described } from "./protocol.js";

export type { Sphere } from "./protocol.js";

type Replace<Type, Members> = Omit<Type, keyof Members> & Members;
type Nothing = Record<string, never>;

export type SubscribeParams = Params<"subscribe">;
export type GoParams = Params<"actor.go">;
export type FollowParams = Params<"actor.follow">;
export type AttachParams = Params<"actor.attach">;
export type ActorChange = Omit<Params<"actor.set">, "world" | "actor" | "teleport">;
export type RayParams = Omit<Params<"world.raycast">, "world">;
export type QueryParams = Omit<RayParams, "origin" | "direction" | "distance">;
export type Moment = Pick<QueryParams, "time" | "rate">;
export type OverlapParams = Omit<Described["world.overlap"][0], "world"> &
  ({ radius: number } | { size: Vector });
export type WhatIfParams = Replace<
  Described["world.what_if"][0],
  { inputs?: { method: Method; params?: object }[] }
>;

/** Methods whose types say more than their schemas do. */
interface Refined {
  "world.overlap": [OverlapParams & { world?: string }, Described["world.overlap"][1]];
  "world.what_if": [
    WhatIfParams,
    Replace<Described["world.what_if"][1], { actors: Record<string, Described["actor.pose"][1]> }>,
  ];
  "character.bake": [
    Described["character.bake"][0],
    Replace<Described["character.bake"][1], { manifest: BakeManifest }>,
  ];
}

/** Each is `[params, result]`. */
export type Methods = Replace<Described, Refined>;

export type Method = keyof Described;
export type Params<Name extends Method> = Methods[Name][0];
export type Result<Name extends Method> = Methods[Name][1];

/** Params may be left out where none is required. */
export type Arguments<Name extends Method> =
  Nothing extends Params<Name> ? [params?: Params<Name>] : [params: Params<Name>];

export type Call = { [Name in Method]: readonly [Name, ...Arguments<Name>] }[Method];

export type Results<Calls extends readonly Call[]> = {
  -readonly [Index in keyof Calls]: Result<Calls[Index][0]>;
};

export type Outcomes<Calls extends readonly Call[]> = {
  -readonly [Index in keyof Calls]: Result<Calls[Index][0]> | RpcError;
};
