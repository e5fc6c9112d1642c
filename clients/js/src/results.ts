// What the daemon sends as JSON, in its own spelling.
import type { Quaternion, RootMotion, Transform, Vector } from "./frame.js";
import type { HitboxDescription } from "./hits.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type ParamValue = number | boolean | Vector;

export interface Clock {
  tick: number;
  time: number;
}

export interface WorldEvent {
  id: string;
  tick: number;
  /** Null for an event of the world's own. */
  actor: string | null;
  name: string;
  data?: Json;
}

export interface WorldState extends Clock, Weather {
  tick_rate: number;
  paused: boolean;
  actors: string[];
  characters: string[];
  vars: Json;
  hash: string;
}

/** Where a fleet's world is. */
export interface WorldLocation {
  /** Null while it is between daemons. */
  daemon: string | null;
  moves: number;
  save: { tick: number; hash: string };
}

export interface WorldStats extends Clock {
  paused: boolean;
  actor_count: number;
  /** How far behind real time it is. */
  lag_seconds: number;
  /** How long a tick takes to compute. */
  tick_seconds: number;
}

export interface LayerState {
  state: string;
  time: number;
  phase: number;
  weight: number;
  leader?: string;
}

export interface ActorState {
  id: number;
  character: string;
  position: Vector;
  rotation: Quaternion;
  root_motion?: RootMotion;
  params: Record<string, ParamValue>;
  vars: Json;
  layers: Record<string, LayerState>;
  attached?: { to: string; socket: string | null; offset: Vector; rotation: Quaternion };
  ik?: Goals;
}

/** What each `ik` part aimed at in the last tick, in world space. */
export type Goals = Record<string, { weight: number; target?: Vector } | undefined>;

export interface ActorPose extends Clock {
  joints: Record<string, Transform>;
  morphs: Record<string, number>;
  curves?: Record<string, number>;
}

export interface PlayingState {
  state: string;
  weight: number;
  frozen: boolean;
  clips: { clip: string; time: number; weight: number; added: boolean }[];
}

export interface ExplainedTransition {
  /** Null for one of the layer's own, which apply from any state. */
  from: string | null;
  to: string;
  /** The file and line that declare it. */
  where: string;
  blocked_by: { reason: string; message: string; param?: string; value?: Json; phase?: number }[];
}

export interface ExplainedLayer {
  state: string;
  phase: number;
  weight: number;
  playing: PlayingState[];
  merged_weight: number;
  transitions: ExplainedTransition[];
}

export type Note = { tick: number } & (
  | { kind: "transition" | "go"; layer: string; from: string; to: string }
  | { kind: "expired"; trigger: string }
);

export interface Explanation extends Clock {
  layers: Record<string, ExplainedLayer>;
  recent: Note[];
}

export interface JointDescription extends Transform {
  name: string;
  parent: string | null;
  /** Its index among the model's glTF nodes. */
  node: number | null;
}

export interface ParamDescription {
  name: string;
  type: "float" | "int" | "bool" | "vec3" | "trigger";
  default: ParamValue;
  min?: number;
  max?: number;
  smooth?: number;
  buffer?: number;
}

export interface TransitionDescription {
  to: string;
  /** Absent if a param or function gives it. */
  fade?: number;
  conditions: string[];
}

export interface NodeDescription {
  kind: string;
  clip?: string;
  children?: NodeDescription[];
}

export interface StateDescription {
  path: string;
  parent?: string;
  play?: NodeDescription;
  transitions: TransitionDescription[];
}

export interface LayerDescription {
  name: string;
  mode: "override" | "additive";
  masked: boolean;
  states: StateDescription[];
  transitions: TransitionDescription[];
}

/** A live value shows as its param's name, and is absent if a function gives it. */
export interface ColliderDescription {
  kind: "collider";
  name: string;
  shape: "sphere" | "capsule" | "box" | "plane";
  joint?: string;
  space?: "world";
  /** Metres along the joint's axes, whatever its scale. */
  offset?: Vector | string;
  radius?: number | string;
  to?: string;
  to_offset?: Vector | string;
  size?: Vector | string;
  rotation?: Quaternion;
  normal?: Vector;
  inside?: boolean;
  friction?: number | string;
}

/** A chain or cloth. Its indexes count its particles. */
export interface BodyDescription {
  kind: "chain" | "cloth";
  name: string;
  cosmetic: boolean;
  /** Each is on its joint, or for a virtual tip at an offset from it. */
  particles: { joint: string; offset?: Vector; pinned?: boolean }[];
  links: [number, number][];
  /** Three for each; only for cloth without bones. */
  triangles?: number[];
  /** The model's node that it stands in for, and the particle of each of that node's vertices. */
  mesh?: { node: number; vertices: number[] };
}

/** Its offset and rotation are those of the joint with its name. */
export interface SocketDescription {
  kind: "socket";
  name: string;
  joint?: string;
}

export interface RiggingDescription {
  kind: "shape" | "adjust" | "ik" | "feet" | "constraints";
  name: string;
  solver?: "two_bone" | "ccd" | "fabrik" | "look_at";
  joints: string[];
}

export type PartDescription =
  | SocketDescription
  | RiggingDescription
  | ColliderDescription
  | HitboxDescription
  | BodyDescription
  | HairDescription;

/** The last three are as the script gave them, for renderers. */
export interface HairDescription {
  kind: "hair";
  name: string;
  cosmetic: boolean;
  joint?: string;
  strands: number;
  color?: Vector;
  width?: number;
  followers?: number;
}

export interface Points extends Clock {
  asleep: boolean;
  strands: Vector[][];
}

export interface Weather {
  gravity: Vector;
  wind: Vector;
  gusts: number;
}

export interface CharacterDescription {
  name: string;
  model: string;
  /** A path on the daemon's http:// listener. */
  model_url: string | null;
  scale: number;
  root_motion: "off" | "report" | "apply";
  joints: JointDescription[];
  /** In the order of the model's nodes, and then of each one's morph targets. */
  morphs: string[];
  curves: string[];
  /** Each has its weight in the curve of its name. */
  expressions?: string[];
  visemes?: string[];
  /** The last of `morphs`, which the script derives; `character.sculpt` gives each. */
  sculpts?: string[];
  params: ParamDescription[];
  layers: LayerDescription[];
  parts: PartDescription[];
}
