// The params and results of queries against hitboxes, and of history.
import type { Quaternion, Transform, Vector } from "./frame.js";
import type { Clock, ColliderDescription } from "./results.js";

export interface Moment {
  /** Seconds on the world's clock, such as the `time` of a sampled frame. The present if absent. */
  time?: number;
  /** That of the subscription whose frames were interpolated. */
  rate?: number;
}

export interface QueryParams extends Moment {
  ignore?: string[];
  /** Only hitboxes that have one of these. */
  tags?: string[];
  /** Only this many of the nearest hits. */
  limit?: number;
}

export interface RayParams extends QueryParams {
  origin: Vector;
  direction: Vector;
  distance?: number;
}

export type OverlapParams = QueryParams & { position: Vector } & (
    { radius: number; to?: Vector } | { size: Vector; rotation?: Quaternion }
  );

export interface Hit {
  actor: string;
  hitbox: string;
  distance: number;
  position: Vector;
  normal: Vector;
  tags: string[];
}

export interface Hits extends Clock {
  /** Nearest first. */
  hits: Hit[];
}

export interface PastActor {
  character: string;
  /** From the file's units to model space. */
  scale: number;
  position: Vector;
  rotation: Quaternion;
  hitboxes_off: string[];
  /** In local space. */
  joints?: Record<string, Transform>;
  morphs?: Record<string, number>;
  curves?: Record<string, number>;
}

export interface History extends Clock {
  earliest: number;
  latest: number;
  actors: Record<string, PastActor>;
}

export interface HitboxDescription extends Omit<ColliderDescription, "kind"> {
  kind: "hitbox" | "weapon";
  tags?: string[];
  enabled?: boolean | number | string;
  states?: string[];
  during?: string[];
  except_states?: string[];
  except_during?: string[];
  against?: string[];
  max_targets?: number;
}
