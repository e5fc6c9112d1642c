// The package's names for what the daemon sends as JSON. protocol.ts has the definitions.
import type { Result } from "./methods.js";
import type * as protocol from "./protocol.js";

export type {
  BodyDescription,
  Clock,
  ColliderDescription,
  Event as WorldEvent,
  HairDescription,
  HitboxDescription,
  Hits,
  JointDescription,
  Json,
  LayerDescription,
  LayerExplanation as ExplainedLayer,
  LayerState,
  Mesh as MeshDescription,
  NodeDescription,
  Note,
  ParamDescription,
  ParamValue,
  PartDescription,
  PastActor,
  RiggingDescription,
  Skin,
  SocketDescription,
  StateDescription,
  TransitionDescription,
} from "./protocol.js";

export type WorldState = Result<"world.get">;
export type WorldLocation = Result<"world.locate">;
export type WorldStats = Result<"world.stats">;
export type Weather = Required<Result<"world.set">>;
export type History = Result<"world.history">;
export type ActorState = Result<"actor.get">;
export type ActorPose = Result<"actor.pose">;
export type Explanation = Result<"actor.explain">;
export type Points = Result<"actor.points">;
export type Palettes = Result<"actor.palette">;
export type Vertices = Result<"actor.vertices">;
export type CharacterDescription = Result<"character.describe">;
export type Meshes = Result<"character.meshes">;
export type Sculpt = Result<"character.sculpt">;

/** What each `ik` part aimed at in the last tick, in world space. */
export type Goals = Record<string, protocol.Goal | undefined>;
export type Hit = protocol.Hits["hits"][number];
export type PlayingState = protocol.LayerExplanation["playing"][number];
export type ExplainedTransition = protocol.LayerExplanation["transitions"][number];

/** The params of each notification, apart from frames and events. */
export type Notifications = Omit<protocol.Notifications, "frame" | "event">;
