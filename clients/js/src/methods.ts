// The params and result of each method.
import type { BakeManifest } from "./clips.js";
import type { RpcError } from "./errors.js";
import type { Quaternion, Vector } from "./frame.js";
import type * as hits from "./hits.js";
import type * as results from "./results.js";
import type * as skins from "./skins.js";

interface InWorld {
  /** "main" unless given. */
  world?: string;
}

interface OfActor extends InWorld {
  actor: string;
}

interface Stamped {
  /** Acts as if sent while the world was at this tick: it waits, or rolls the world back. */
  tick?: number;
}

export interface WhatIfParams extends InWorld {
  inputs?: { method: Method; params?: object }[];
  ticks?: number;
  states?: boolean;
  actors?: string[];
  joints?: string[];
  space?: "local" | "model" | "world";
}

export interface ActorChange extends Stamped {
  /** `true` fires a trigger. */
  params?: Record<string, results.ParamValue>;
  vars?: Record<string, results.Json>;
  position?: Vector;
  rotation?: Quaternion;
}

export interface Sphere {
  position: Vector;
  radius: number;
}

export interface SubscribeParams extends InWorld {
  actors?: string[];
  joints?: string[];
  morphs?: boolean;
  /** What each actor is playing, in place of its joints: see `playingClips`. */
  clips?: boolean;
  near?: Sphere;
  /** Frames a second. */
  rate?: number;
  format?: "packed" | "raw" | "json" | "hair";
  /** Metres. */
  precision?: number;
  /** Of each head's strands, for hair. */
  share?: number;
  frames?: boolean;
  events?: boolean;
  /** Whether to send the event `state.change` too. */
  states?: boolean;
}

export interface GoParams extends OfActor, Stamped {
  state: string;
  layer?: string;
  fade?: number;
  time?: number;
  curve?: "linear" | "inertial";
  restart?: boolean;
}

export interface FollowParams extends OfActor, Stamped {
  leader?: string;
  layer?: string;
  leader_layer?: string;
  fade?: number;
}

export interface AttachParams extends OfActor, Stamped {
  to: string;
  socket?: string;
  offset?: Vector;
  rotation?: Quaternion;
  stay?: boolean;
}

type Nothing = Record<string, never>;
type Subscribed = { subscription: number };

/** Each is `[params, result]`. */
export interface Methods {
  hello: [{ token?: string }, { protocol: number; version: string; role: string }];
  "world.create": [InWorld & { script: string; paused?: boolean }, { world: string }];
  "world.destroy": [InWorld, Nothing];
  "world.list": [Nothing, { worlds: string[] }];
  "world.locate": [InWorld, results.WorldLocation];
  "world.get": [InWorld, results.WorldState];
  "world.stats": [InWorld, results.WorldStats];
  "world.pause": [InWorld, results.Clock];
  "world.resume": [InWorld, results.Clock];
  "world.reload": [InWorld, results.Clock];
  "world.step": [
    InWorld & { ticks?: number; states?: boolean },
    results.Clock & { events: results.WorldEvent[]; events_lost?: number },
  ];
  "world.snapshot": [InWorld, results.Clock & { snapshot: number }];
  "world.restore": [InWorld & { snapshot: number }, results.Clock];
  "world.save": [InWorld, results.Clock & { hash: string; bytes: number }];
  "world.release": [InWorld & { snapshot: number }, Nothing];
  "world.what_if": [
    WhatIfParams,
    results.Clock & {
      events: results.WorldEvent[];
      hash: string;
      actors: Record<string, results.ActorPose>;
    },
  ];
  "actor.spawn": [
    InWorld & ActorChange & { character: string; name?: string },
    { actor: string; id: number },
  ];
  "actor.despawn": [OfActor & Stamped, Nothing];
  "actor.set": [OfActor & ActorChange & { teleport?: boolean }, Nothing];
  "actor.send": [OfActor & Stamped & { name: string; data?: results.Json }, Nothing];
  "actor.go": [GoParams, Nothing];
  "actor.follow": [FollowParams, Nothing];
  "actor.attach": [AttachParams, Nothing];
  "actor.detach": [OfActor & Stamped, Nothing];
  "actor.get": [OfActor, results.ActorState];
  "actor.pose": [
    OfActor & { space?: "local" | "model" | "world"; joints?: string[] } & hits.Moment,
    results.ActorPose,
  ];
  "world.raycast": [InWorld & hits.RayParams, hits.Hits];
  "world.sweep": [InWorld & hits.RayParams & { radius: number }, hits.Hits];
  "world.overlap": [InWorld & hits.OverlapParams, hits.Hits];
  "world.history": [InWorld & hits.Moment & { actors?: string[]; poses?: boolean }, hits.History];
  "actor.explain": [OfActor, results.Explanation];
  "actor.points": [OfActor & { part: string }, results.Points];
  "actor.impulse": [
    OfActor & Stamped & { velocity: Vector; part?: string } & Partial<Sphere>,
    Nothing,
  ];
  "actor.reset_physics": [OfActor & Stamped & { part?: string }, Nothing];
  "world.set": [InWorld & Stamped & Partial<results.Weather>, results.Weather];
  "character.describe": [InWorld & { character: string }, results.CharacterDescription];
  "character.bake": [
    InWorld & { character: string; error?: number },
    { manifest: BakeManifest; image: string },
  ];
  "character.skins": [InWorld & { character: string }, { skins: skins.Skin[] }];
  "character.meshes": [InWorld & { character: string; meshes?: string[] }, skins.Meshes];
  "character.sculpt": [InWorld & { character: string; morph: string }, skins.Sculpt];
  "actor.palette": [OfActor & hits.Moment & { space?: "model" | "world" }, skins.Palettes];
  "actor.vertices": [
    OfActor & hits.Moment & { space?: "model" | "world"; meshes?: string[]; normals?: boolean },
    skins.Vertices,
  ];
  subscribe: [SubscribeParams, Subscribed];
  unsubscribe: [InWorld & Subscribed, Subscribed];
  "subscription.update": [InWorld & Subscribed & { near: Sphere }, Subscribed];
}

export type Method = keyof Methods;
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
