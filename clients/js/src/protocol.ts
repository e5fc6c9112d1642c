// Generated from protocol/openrpc.json by `make protocol`. Do not edit.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** x, y, z */
export type Vector = [number, number, number];

export type Integers = number[];

/** A column for each thing that is told of the actors, which are in the same order in all */
export type Report = {
  names: string[];
  ids: Integers;
  positions: Triples;
  /** x, y, z, w of each */
  rotations: number[];
  /** For each, the state of each of its layers, in the script's order */
  states: string[][];
};

/** x, y, z of each */
export type Triples = number[];

/** Each is 4 x 4, column after column */
export type Matrices = number[][];

export type Skin = {
  name: string;
  joints: string[];
  inverse_binds: Matrices;
};

export type Palette = {
  name: string;
  matrices: Matrices;
};

export type Mesh = {
  node: number;
  skin: number | null;
  primitives: Integers;
  triangles: Integers;
};

export type Vertices = {
  positions: Triples;
  normals?: Triples;
};

/** x, y, z, w */
export type Quaternion = [number, number, number, number];

export type Tick = number;

export type Base64 = string;

/** 1 to 255 bytes of UTF-8 */
export type Name = string;

export type Seconds = number;

export type Nothing = Record<string, never>;

export type Clock = {
  tick: Tick;
  /** Seconds: tick / tick_rate */
  time: number;
};

export type Subscription = {
  /** Unique within the connection */
  subscription: number;
};

/** A number for a float or int, a boolean for a bool or trigger, or a vector */
export type ParamValue = number | boolean | Vector;

/** By name. Writing true fires a trigger. */
export type Params = Record<string, ParamValue>;

/** A script's own values, nested at most 64 deep. Writing null removes one. */
export type Vars = Record<string, Json>;

export type Transform = {
  position: Vector;
  rotation: Quaternion;
  scale: Vector;
};

export type Joints = Record<string, Transform>;

export type Weights = Record<string, number>;

/** In all so far. Only if the character has root motion. */
export type RootMotion = {
  position: Vector;
  /** Degrees */
  yaw: number;
};

/** It has either a position or an actor */
export type Sphere = {
  position?: Vector;
  /** The sphere follows it */
  actor?: string;
  radius: number;
  /** An actor leaves this much further out. By default a tenth of the radius with actor, or else 0. */
  margin?: number;
};

/** The rate and precision of actors beyond a distance from the centre of near */
export type Tier = {
  distance: number;
  rate?: number;
  precision?: number;
};

export type Event = {
  /** tick:actor:name:ordinal */
  id: string;
  tick: Tick;
  /** Null for the world's own */
  actor: string | null;
  name: string;
  /** Any value; null if there is none */
  data: Json;
};

export type SequenceStep = {
  /** Its path within the sequence */
  step: string;
  /** In the script */
  line: number;
  /** Seconds that it has taken so far */
  time: number;
};

export type LayerState = {
  /** The path of the innermost active state */
  state: string;
  time: number;
  phase: number;
  /** The layer's */
  weight: number;
  /** Of its active states */
  tags?: string[];
  /** The actor that it follows */
  leader?: string;
};

/** Only while a warp's window is open */
export type WarpExplanation = {
  layer: string;
  state: string;
  clip: string;
  /** Among the clip's warps, from 1 */
  index: number;
  seconds_left: number;
  /** False if it has no target, or no weight */
  active: boolean;
  target?: Vector;
  /** Where the actor is to end */
  position?: Vector;
  rotation?: Quaternion;
};

export type LayerExplanation = {
  state: string;
  phase: number;
  weight: number;
  playing: {
    state: string;
    weight: number;
    frozen: boolean;
    clips: {
      clip: string;
      time: number;
      weight: number;
      added: boolean;
    }[];
  }[];
  /** Of older sources, merged into one frozen pose */
  merged_weight: number;
  transitions: {
    /** Null for the layer's own */
    from: string | null;
    to: string;
    /** file:line */
    where: string;
    blocked_by: Obstacle[];
  }[];
};

export type Obstacle = {
  reason: "active" | "interruptible" | "on" | "when" | "at_end" | "window";
  message: string;
  param?: string;
  value?: ParamValue;
  phase?: number;
};

export type Note = {
  tick: Tick;
  kind: "transition" | "go";
  layer: string;
  from: string;
  to: string;
} | {
  tick: Tick;
  kind: "expired";
  trigger: string;
};

export type JointDescription = {
  name: string;
  parent: string | null;
  /** Its index in the model file; null for a point of cloth */
  node: number | null;
  position: Vector;
  rotation: Quaternion;
  scale: Vector;
};

export type ParamDescription = {
  name: string;
  type: "float" | "int" | "bool" | "vec3" | "trigger";
  default: ParamValue;
  min?: number;
  max?: number;
  smooth?: number;
  buffer?: number;
};

export type LayerDescription = {
  name: string;
  mode: "override" | "additive";
  masked: boolean;
  /** Those from any state */
  transitions: TransitionDescription[];
  /** Parents first */
  states: StateDescription[];
};

export type StateDescription = {
  path: string;
  parent?: string;
  tags?: string[];
  play?: NodeDescription;
  transitions: TransitionDescription[];
};

export type TransitionDescription = {
  to: string;
  /** Absent if a param or function gives it */
  fade?: number;
  /** For people to read */
  conditions: string[];
};

export type NodeDescription = {
  kind: "clip" | "pose" | "blend" | "blend1d" | "blend2d" | "select" | "random" | "additive";
  /** Its name, or its number from 1 */
  clip?: string | number;
  children?: NodeDescription[];
};

export type PartDescription = ColliderDescription | HitboxDescription | MoverDescription | SocketDescription | RiggingDescription | BodyDescription | HairDescription;

/** The last three members are as the script gave them, for renderers */
export type HairDescription = {
  kind: "hair";
  name: string;
  cosmetic: boolean;
  joint?: string;
  strands: number;
  color?: Vector;
  width?: number;
  followers?: number;
};

/** Its offset and rotation are those of the joint with its name */
export type SocketDescription = {
  kind: "socket";
  name: string;
  joint?: string;
};

export type RiggingDescription = {
  kind: "shape" | "adjust" | "ik" | "stride" | "feet" | "constraints";
  name: string;
  solver?: "two_bone" | "ccd" | "fabrik" | "look_at";
  joints: string[];
};

export type Attachment = {
  to: string;
  socket: string | null;
  offset: Vector;
  rotation: Quaternion;
};

/** What an ik part aimed at in the last tick, in world space */
export type Goal = {
  weight: number;
  target?: Vector;
};

/** A number or a param's name; absent where a function gives it */
export type LiveNumber = number | string;

/** A vector or a param's name; absent where functions or several params give it */
export type LiveVector = Vector | string;

export type Indexes = number[];

/** As the script gave it. Offsets are metres along the joint's axes. */
export type ColliderDescription = {
  kind: "collider";
  name: string;
  shape: "sphere" | "capsule" | "box" | "plane";
  joint?: string;
  space?: "world";
  offset?: LiveVector;
  radius?: LiveNumber;
  to?: string;
  to_offset?: LiveVector;
  size?: LiveVector;
  rotation?: Quaternion;
  normal?: Vector;
  inside?: boolean;
  friction?: LiveNumber;
};

export type Metres = number;

export type Hits = {
  tick: Tick;
  time: number;
  /** Nearest first */
  hits: {
    actor?: string;
    hitbox?: string;
    /** In place of `actor` and `hitbox` */
    level?: string;
    distance: number;
    position: Vector;
    normal: Vector;
    tags: string[];
  }[];
};

/** Its model is scaled, then rotated, then moved: in the world, or within its actor */
export type LevelDescription = {
  name: string;
  /** A path on the daemon's machine */
  model: string;
  /** A path on its http:// addresses */
  model_url: string;
  position: Vector;
  rotation: Quaternion;
  scale: Vector;
  /** The actor that it rides on */
  actor?: string;
  /** Only these of the model's nodes, from 0, with all below them */
  nodes?: number[];
  /** Not these, nor what is below them and not in `nodes` itself */
  exclude: number[];
  tags: string[];
  triangles: number;
  min: Vector;
  max: Vector;
};

/** Its joints are in local space */
export type PastActor = {
  character: string;
  scale: number;
  position: Vector;
  rotation: Quaternion;
  hitboxes_off: string[];
  joints?: Joints;
  morphs?: Weights;
  curves?: Weights;
};

/** A hitbox or weapon, as the script gave it */
export type HitboxDescription = {
  kind: "hitbox" | "weapon";
  name: string;
  shape: "sphere" | "capsule" | "box" | "plane";
  joint?: string;
  offset?: LiveVector;
  radius?: LiveNumber;
  to?: string;
  to_offset?: LiveVector;
  size?: LiveVector;
  rotation?: Quaternion;
  normal?: Vector;
  friction?: LiveNumber;
  tags?: string[];
  enabled?: boolean | number | string;
  states?: string[];
  during?: string[];
  except_states?: string[];
  except_during?: string[];
  against?: string[];
  friendly_fire?: boolean | number | string;
  max_targets?: number;
};

/** An upright capsule that stands on the actor's origin */
export type MoverDescription = {
  kind: "mover";
  name: string;
  radius: number;
  height: number;
  step: number;
  max_slope: number;
};

/** A chain or cloth. Its indexes count its particles, from 0. */
export type BodyDescription = {
  kind: "chain" | "cloth";
  name: string;
  cosmetic: boolean;
  particles: {
    joint: string;
    offset?: Vector;
    pinned?: boolean;
  }[];
  links: Indexes[];
  /** Three for each; only for cloth without bones */
  triangles?: Indexes;
  /** The model's node that it stands in for, and each vertex's particle */
  mesh?: {
    node: number;
    vertices: Indexes;
  };
};

export type FrameActor = {
  id: number;
  character: string;
  /** In all so far */
  teleports: number;
  position: Vector;
  rotation: Quaternion;
  root_motion?: RootMotion;
  joints: Joints;
  morphs: Weights;
  curves?: Weights;
};

/** Each is `[params, result]`. */
export interface Methods {
  /** Presents a token, and gives the versions and the connection's role */
  "hello": [{
    /** A wrong one ends the connection */
    token?: string;
  }, {
    protocol: number;
    version: string;
    role: "control" | "watch" | "player";
    /** For a player: the world of its view */
    world?: string;
    /** For a player: the name of its view */
    view?: string;
  }];
  /** Loads a script or model as a new world */
  "world.create": [{
    world?: Name;
    /** A path on the daemon's machine: as given, else beside the first script, else in an asset folder */
    script: string;
    /** By default, whether the daemon was started with --paused */
    paused?: boolean;
  }, {
    world: string;
  }];
  /** Removes a world and ends its subscriptions */
  "world.destroy": [{
    /** The world's name */
    world?: string;
  }, Nothing];
  /** Names the worlds, oldest first */
  "world.list": [Record<string, never>, {
    worlds: string[];
  }];
  /** Says which daemon of a fleet has a world */
  "world.locate": [{
    /** The world's name */
    world?: string;
  }, {
    /** Null between daemons */
    daemon: string | null;
    moves: number;
    save: {
      tick: Tick;
      hash: string;
    };
  }];
  /** Gives a world's clock, actors, vars, weather and hash */
  "world.get": [{
    /** The world's name */
    world?: string;
  }, {
    tick: Tick;
    /** Seconds: tick / tick_rate */
    time: number;
    tick_rate: number;
    gravity: Vector;
    wind: Vector;
    gusts: number;
    time_scale?: number;
    paused: boolean;
    /** In spawn order */
    actors: string[];
    characters: string[];
    vars: Vars;
    /** Of all the state that later ticks depend on */
    hash: string;
  }];
  /** Gives a world's clock and what a tick costs, without hashing it */
  "world.stats": [{
    /** The world's name */
    world?: string;
  }, {
    tick: Tick;
    /** Seconds: tick / tick_rate */
    time: number;
    paused: boolean;
    actor_count: number;
    /** How far behind real time it is */
    lag_seconds: number;
    /** Smoothed; 0 before the first tick */
    tick_seconds: number;
    /** The ticks that late inputs have run again, summed over actors */
    resimulated: number;
  }];
  /** Stops a world's clock */
  "world.pause": [{
    /** The world's name */
    world?: string;
  }, Clock];
  /** Starts a world's clock */
  "world.resume": [{
    /** The world's name */
    world?: string;
  }, Clock];
  /** Loads a world's script anew, keeping its actors */
  "world.reload": [{
    /** The world's name */
    world?: string;
  }, Clock];
  /** Runs ticks in a paused world */
  "world.step": [{
    /** The world's name */
    world?: string;
    ticks?: number;
    /** Include state.change events */
    states?: boolean;
    /** Give the actors' places and states after the last tick. The default is whether there are `actors`. */
    report?: boolean;
    /** Report only these, in this order. One that does not exist is left out. */
    actors?: string[];
  }, {
    events: Event[];
    /** How many more there were, once the reply held 32 MiB */
    events_lost?: number;
    report?: Report;
    tick: Tick;
    /** Seconds: tick / tick_rate */
    time: number;
  }];
  /** Keeps a copy of a world, until it is released or the world reloads */
  "world.snapshot": [{
    /** The world's name */
    world?: string;
  }, {
    snapshot: number;
    tick: Tick;
    time: number;
  }];
  /** Returns a world to a snapshot, which it keeps */
  "world.restore": [{
    /** The world's name */
    world?: string;
    snapshot: number;
  }, Clock];
  /** Frees a snapshot */
  "world.release": [{
    /** The world's name */
    world?: string;
    snapshot: number;
  }, Nothing];
  /** Saves the world in the state folder, and answers once it is on the disk */
  "world.save": [{
    /** The world's name */
    world?: string;
  }, {
    tick: number;
    time: number;
    hash: string;
    bytes: number;
  }];
  /** Gives the events and poses that inputs would lead to, and changes nothing */
  "world.what_if": [{
    /** The world's name */
    world?: string;
    /** Requests of the methods that take a tick */
    inputs?: {
      method: string;
      params?: Record<string, Json>;
    }[];
    ticks?: number;
    /** Include state.change events */
    states?: boolean;
    /** Whose poses to give; by default, everyone's */
    actors?: string[];
    /** By default, all */
    joints?: string[];
    space?: "local" | "model" | "world";
  }, {
    events: Event[];
    hash: string;
    tick: Tick;
    time: number;
    /** For each name, the result of actor.pose */
    actors: Record<string, Record<string, Json>>;
  }];
  /** Adds an actor */
  "actor.spawn": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    character: string;
    /** By default, one is made up */
    name?: Name;
    /** Within 1e9 m of the origin */
    position?: Vector;
    /** Normalised by the daemon */
    rotation?: Quaternion;
    params?: Params;
    vars?: Vars;
  }, {
    actor: string;
    /** For binary messages; never reused in a world */
    id: number;
  }];
  /** Removes an actor */
  "actor.despawn": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
  }, Nothing];
  /** Changes an actor's params, vars, placement or time scale */
  "actor.set": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    params?: Params;
    vars?: Vars;
    /** Within 1e9 m of the origin */
    position?: Vector;
    /** Normalised by the daemon */
    rotation?: Quaternion;
    /** A displacement in world space, added to where the actor is, or to `position`. It goes through its mover. */
    move?: Vector;
    /** Physics and interpolation do not see the move */
    teleport?: boolean;
    /** How fast the actor's time passes. 0 is a hit-stop. */
    time_scale?: number;
    /** Throws its mover with this velocity, as for a jump */
    launch?: Vector;
  }, Nothing];
  /** Raises an event, which reaches on_event in the next tick */
  "actor.send": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    name: Name;
    /** Any value */
    data?: Json;
  }, Nothing];
  /** Moves a layer to a state in the next tick */
  "actor.go": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    /** Its name or path */
    state: string;
    /** By default, the one that has the state */
    layer?: string;
    fade?: Seconds;
    /** Where in the state to start */
    time?: Seconds;
    curve?: "linear" | "inertial";
    /** Enter it again if it is active */
    restart?: boolean;
  }, Nothing];
  /** Keeps a layer in step with another actor's */
  "actor.follow": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    /** Leave it out to stop following */
    leader?: string;
    /** By default, the first */
    layer?: string;
    /** By default, the first */
    leader_layer?: string;
    /** About how long falling into step takes */
    fade?: Seconds;
  }, Nothing];
  /** Starts one of an actor's sequences, from its first step */
  "actor.start": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    sequence: string;
  }, Nothing];
  /** Ends one of an actor's sequences, if it is running */
  "actor.stop": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    sequence: string;
  }, Nothing];
  /** Starts a paired move: two actors enter their states, ease into their places and keep one clock */
  "actor.pair": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    partner: string;
    state: string;
    partner_state: string;
    layer?: string;
    partner_layer?: string;
    /** Where the partner stands, along the actor's axes; by default 1 m ahead */
    offset?: Vector;
    /** Degrees from the actor's facing to the partner's */
    turn?: number;
    /** The one that stays where it is; by default both move */
    anchor?: "self" | "partner";
    /** Seconds to get into place */
    ease?: number;
    fade?: number;
  }, Nothing];
  /** Makes an actor ride on another's socket */
  "actor.attach": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    to: string;
    /** Or any joint; by default, the other actor's origin */
    socket?: string;
    offset?: Vector;
    rotation?: Quaternion;
    /** Takes the offset and rotation from where the actor is now */
    stay?: boolean;
  }, Nothing];
  /** Frees an attached actor, where it is */
  "actor.detach": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
  }, Nothing];
  /** Gives all that an actor needs to go on */
  "actor.export": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
  }, {
    state: Base64;
    tick: number;
    time: number;
  }];
  /** Gives an actor the state that one of the same character was exported with */
  "actor.import": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    state: Base64;
  }, Nothing];
  /** Gives an actor's placement, params, vars and states */
  "actor.get": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
  }, {
    id: number;
    character: string;
    position: Vector;
    rotation: Quaternion;
    root_motion?: RootMotion;
    time_scale?: number;
    /** This and the next two are its mover's */
    grounded?: boolean;
    velocity?: Vector;
    ground_normal?: Vector;
    params: Params;
    vars: Vars;
    layers: Record<string, LayerState>;
    /** Those that are running, each with its steps that are waiting */
    sequences?: Record<string, SequenceStep[]>;
    /** The other actor in its paired move */
    partner?: string;
    attached?: Attachment;
    ik?: Record<string, Goal>;
  }];
  /** Gives an actor's joints and morphs, now or in history */
  "actor.pose": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
    space?: "local" | "model" | "world";
    /** By default, all */
    joints?: string[];
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
  }, {
    tick: Tick;
    /** Seconds, from that tick on */
    time: number;
    joints: Joints;
    morphs: Weights;
    curves?: Weights;
  }];
  /** Finds the hitboxes and levels that a ray meets */
  "world.raycast": [{
    /** The world's name */
    world?: string;
    origin: Vector;
    /** Of any length but 0 */
    direction: Vector;
    /** Metres; by default, without end */
    distance?: number;
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
    /** Meets only the actors that this view held at that time, each at the rate that it was sent at */
    view?: string;
    /** Actors to leave out */
    ignore?: string[];
    /** Only hitboxes that have one of these */
    tags?: string[];
    /** Only these levels; by default, all */
    levels?: string[];
    /** False leaves out all hitboxes */
    hitboxes?: boolean;
    /** Only this many of the nearest hits */
    limit?: number;
  }, Hits];
  /** Finds the hitboxes and levels that a moving sphere meets */
  "world.sweep": [{
    /** The world's name */
    world?: string;
    origin: Vector;
    /** Of any length but 0 */
    direction: Vector;
    radius: Metres;
    /** Metres; by default, without end */
    distance?: number;
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
    /** Meets only the actors that this view held at that time, each at the rate that it was sent at */
    view?: string;
    /** Actors to leave out */
    ignore?: string[];
    /** Only hitboxes that have one of these */
    tags?: string[];
    /** Only these levels; by default, all */
    levels?: string[];
    /** False leaves out all hitboxes */
    hitboxes?: boolean;
    /** Only this many of the nearest hits */
    limit?: number;
  }, Hits];
  /** Finds the hitboxes and levels that a sphere, capsule or box touches */
  "world.overlap": [{
    /** The world's name */
    world?: string;
    position: Vector;
    /** Of a sphere or capsule */
    radius?: Metres;
    /** A capsule's other end */
    to?: Vector;
    /** Of a box */
    size?: Vector;
    /** Of a box */
    rotation?: Quaternion;
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
    /** Meets only the actors that this view held at that time, each at the rate that it was sent at */
    view?: string;
    /** Actors to leave out */
    ignore?: string[];
    /** Only hitboxes that have one of these */
    tags?: string[];
    /** Only these levels; by default, all */
    levels?: string[];
    /** False leaves out all hitboxes */
    hitboxes?: boolean;
    /** Only this many of the nearest hits */
    limit?: number;
  }, Hits];
  /** Gives the span of history, and the actors at a time within it */
  "world.history": [{
    /** The world's name */
    world?: string;
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
    /** By default, all that were there */
    actors?: string[];
    /** Whether to give joints and morphs */
    poses?: boolean;
  }, {
    earliest: number;
    latest: number;
    tick: Tick;
    time: number;
    actors: Record<string, PastActor>;
  }];
  /** Says what is playing, and what holds each transition back */
  "actor.explain": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
  }, {
    tick: Tick;
    /** Seconds: tick / tick_rate */
    time: number;
    layers: Record<string, LayerExplanation>;
    warp?: WarpExplanation;
    /** Oldest first */
    recent: Note[];
  }];
  /** Gives a character's skeleton, params, graph, parts and model */
  "character.describe": [{
    /** The world's name */
    world?: string;
    character: string;
  }, {
    name: string;
    /** A path on the daemon's machine; empty if it has no model */
    model: string;
    /** A path on its http:// addresses */
    model_url: string;
    scale: number;
    root_motion: "off" | "report" | "apply";
    /** Parents first, at rest, in local space */
    joints: JointDescription[];
    morphs: string[];
    curves: string[];
    expressions?: string[];
    visemes?: string[];
    sequences?: string[];
    switched_meshes?: {
      name: string;
      /** Its index in the model */
      node: number;
      /** The node and all below it are hidden while this is over 0.5 */
      curve: string;
    }[];
    sculpts?: string[];
    params: ParamDescription[];
    layers: LayerDescription[];
    parts: PartDescription[];
  }];
  /** Gives the particles of a chain, cloth or hair, in world space */
  "actor.points": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
    part: string;
  }, {
    tick: Tick;
    /** Seconds: tick / tick_rate */
    time: number;
    asleep: boolean;
    /** From a root to each tip; a grid's columns; or all of a mesh's points */
    strands: Vector[][];
  }];
  /** Adds velocity to the particles of chains and cloth */
  "actor.impulse": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    velocity: Vector;
    /** By default, all */
    part?: string;
    /** Where it is strongest, in world space. It goes with radius. */
    position?: Vector;
    /** Where it has faded to nothing */
    radius?: number;
  }, Nothing];
  /** Starts chains and cloth again from the animated pose, in the next tick */
  "actor.reset_physics": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    /** The actor's name */
    actor: string;
    /** By default, all */
    part?: string;
  }, Nothing];
  /** Changes a world's gravity, wind or time scale, and gives them */
  "world.set": [{
    /** The world's name */
    world?: string;
    /** Act as if sent while the world was at this tick: wait for it, or roll back to it. One before the rollback window gets WrongState. */
    tick?: number;
    gravity?: Vector;
    wind?: Vector;
    gusts?: number;
    /** Multiplies every actor's */
    time_scale?: number;
  }, {
    gravity?: Vector;
    wind?: Vector;
    gusts?: number;
    time_scale?: number;
  }];
  /** Gives the world's levels and their models */
  "world.levels": [{
    /** The world's name */
    world?: string;
  }, {
    levels: LevelDescription[];
  }];
  /** Gives each skin's joints and inverse bind matrices */
  "character.skins": [{
    /** The world's name */
    world?: string;
    character: string;
  }, {
    skins: Skin[];
  }];
  /** Gives a character's clips as a texture of skinning matrices */
  "character.bake": [{
    /** The world's name */
    world?: string;
    character: string;
    /** Metres that a vertex may be off by */
    error?: number;
  }, {
    manifest: Record<string, Json>;
    /** An OpenEXR file, in base64 */
    image: string;
  }];
  /** Gives a piece of a compiled character, with which a client evaluates recipes */
  "character.compiled": [{
    /** The world's name */
    world?: string;
    character: string;
    /** That it must still have, as the rig of a recipe frame gives it */
    hash?: string;
    /** The number of bytes to pass over */
    offset?: number;
  }, {
    hash: string;
    /** Of the whole, in bytes */
    size: number;
    /** The next 384 KiB at most, in base64 */
    data: string;
  }];
  /** Gives the triangles of a character's meshes */
  "character.meshes": [{
    /** The world's name */
    world?: string;
    character: string;
    meshes?: string[];
  }, {
    meshes: Record<string, Mesh>;
  }];
  /** Gives a morph target that the script derives */
  "character.sculpt": [{
    /** The world's name */
    world?: string;
    character: string;
    morph: string;
  }, {
    /** Whose mesh it moves */
    node: number;
    /** A node that is not to be drawn */
    copy: number | null;
    vertices: Integers;
    positions: Triples;
    normals: Triples;
  }];
  /** Gives an actor's skinning matrices */
  "actor.palette": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
    space?: "model" | "world";
  }, {
    tick: Tick;
    time: number;
    skins: Palette[];
  }];
  /** Gives an actor's morphed and skinned vertices */
  "actor.vertices": [{
    /** The world's name */
    world?: string;
    /** The actor's name */
    actor: string;
    /** Seconds on the world's clock, within its history; by default, the present */
    time?: number;
    /** Interpolates between the frames that a subscriber at this rate got */
    rate?: number;
    /** Interpolates as a subscriber in this format does. By default, that of the view, or of those at that rate. */
    format?: "packed" | "raw" | "json" | "recipe";
    space?: "model" | "world";
    meshes?: string[];
    normals?: boolean;
  }, {
    tick: Tick;
    time: number;
    meshes: Record<string, Vertices>;
  }];
  /** Starts a stream of frames and events */
  "subscribe": [{
    /** The world's name */
    world?: string;
    /** By default all, future ones too */
    actors?: string[];
    /** Their ancestors come too. By default, all. */
    joints?: string[];
    morphs?: boolean;
    /** Whether to send what each actor is playing, in place of its joints */
    clips?: boolean;
    /** Only the actors within it */
    near?: Sphere;
    /** Less detail further out, by rising distance */
    tiers?: Tier[];
    /** Whether frames may leave out actors that are not due, as tiers need. By default, only with tiers. */
    mixed_rates?: boolean;
    /** Frames a second; by default, every tick */
    rate?: number;
    format?: "packed" | "raw" | "json" | "hair" | "recipe";
    /** Metres, for packed, recipe and hair */
    precision?: number;
    /** Of each head's strands, for hair */
    share?: number;
    frames?: boolean;
    events?: boolean;
    /** Of actors' events, only those of the actors in its frames */
    visible_events?: boolean;
    /** Include state.change events */
    states?: boolean;
  }, Subscription];
  /** Lists the files from which a client loads the script, if it is shared */
  "prediction.script": [{
    /** The world's name */
    world?: string;
  }, {
    /** A hash of them all */
    script: string;
    /** The script itself is first */
    files: {
      name: string;
      hash: string;
    }[];
  }];
  /** Gives up to 512 KiB of one of those files */
  "prediction.file": [{
    /** The world's name */
    world?: string;
    hash: string;
    offset?: number;
  }, {
    /** Of the whole file */
    size: number;
    data: Base64;
  }];
  /** Gives the present state of predicted actors, unless the client expects it */
  "prediction.check": [{
    /** The world's name */
    world?: string;
    actors: string[];
    /** Checksums of the states that the client has predicted */
    expected?: string[];
  }, {
    tick: number;
    /** As prediction.script gives it */
    script: string;
    paused?: boolean;
    /** Those that are attached to, follow, are paired with or stand on the level of an actor that is not listed */
    led?: string[];
    checksum: string;
    state?: Base64;
  }];
  /** Makes or replaces what a player may see, and gives its token */
  "view.set": [{
    /** The world's name */
    world?: string;
    view: Name;
    /** Held wherever they are */
    actors?: string[];
    near?: Sphere;
    /** Held too, and its players may export and predict them */
    owns?: string[];
    /** Never held */
    hidden?: string[];
    /** Less detail further out, for subscriptions with mixed_rates */
    tiers?: Tier[];
  }, {
    token: string;
  }];
  /** Ends a view, its token and its connections */
  "view.remove": [{
    /** The world's name */
    world?: string;
    view: string;
  }, Nothing];
  /** Says which frames have arrived, so that none queue on a slow link */
  "acknowledge": [{
    subscription?: number;
    sequence?: number;
    /** Seconds for which that frame may have lain unread */
    waited?: number;
  }, Nothing];
  /** Ends a subscription */
  "unsubscribe": [{
    /** The world's name */
    world?: string;
    subscription: number;
  }, Subscription];
  /** Changes which actors a subscription is sent, from its next frame */
  "subscription.update": [{
    /** The world's name */
    world?: string;
    subscription: number;
    /** Replaces the list, and all that was added or removed */
    actors?: string[];
    /** These are sent wherever they are */
    add?: string[];
    /** These are not sent */
    remove?: string[];
    /** For a subscription that was made with one */
    near?: Sphere;
    /** Less detail further out, by rising distance */
    tiers?: Tier[];
  }, Subscription];
}

/** The params of each. */
export interface Notifications {
  /** The poses of a subscription in the json format, with joints in local space */
  "frame": {
    world: string;
    subscription: number;
    /** Raised when the world's history breaks */
    epoch: number;
    tick: Tick;
    /** Seconds: tick / tick_rate */
    time: number;
    actors: Record<string, FrameActor>;
  };
  /** An event */
  "event": {
    world: string;
    subscription: number;
    /** tick:actor:name:ordinal */
    id: string;
    tick: Tick;
    /** Null for the world's own */
    actor: string | null;
    name: string;
    /** Any value; null if there is none */
    data: Json;
  };
  /** The player's view has gone, and its connection now ends */
  "view.removed": {
    world: string;
    view: string;
  };
  /** How long frames take to reach a client that acknowledges them */
  "link.lag": {
    seconds: number;
  };
  /** The subscriber fell too far behind to be sent the events of these ticks */
  "events.lost": {
    world: string;
    subscription: number;
    from: Tick;
    to: Tick;
    count: number;
  };
  /** Actors come or go in the frame that follows, other than by a spawn or a despawn */
  "subscription.changed": {
    world: string;
    subscription: number;
    tick: Tick;
    entered: string[];
    left: string[];
  };
  /** The script was loaded anew; key frames follow */
  "world.reloaded": {
    world: string;
    tick: Tick;
  };
  /** The world was returned to a snapshot; key frames follow */
  "world.restored": {
    world: string;
    tick: Tick;
  };
  /** The world is on another daemon of its fleet; key frames follow */
  "world.moved": {
    world: string;
    tick: Tick;
    /** False if it has gone back to its last save */
    exact: boolean;
  };
  /** The new script is broken, and the old one runs on */
  "world.reload_failed": {
    world: string;
    tick: Tick;
    message: string;
  };
  /** The world has gone, and its subscriptions with it */
  "world.destroyed": {
    world: string;
  };
}

/** Those that need no control token. */
export const WATCHING_METHODS = new Set([
  "hello",
  "world.list",
  "world.locate",
  "world.get",
  "world.stats",
  "actor.export",
  "actor.get",
  "actor.pose",
  "world.raycast",
  "world.sweep",
  "world.overlap",
  "world.history",
  "actor.explain",
  "character.describe",
  "actor.points",
  "world.levels",
  "character.skins",
  "character.bake",
  "character.compiled",
  "character.meshes",
  "character.sculpt",
  "actor.palette",
  "actor.vertices",
  "subscribe",
  "prediction.script",
  "prediction.file",
  "prediction.check",
  "acknowledge",
  "unsubscribe",
  "subscription.update",
]);
