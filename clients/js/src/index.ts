export { Bulk, type BulkChange } from "./bulk.js";
export {
  Client,
  connect,
  type BatchOptions,
  type ClientEvents,
  type ConnectOptions,
} from "./client.js";
export {
  locateFrame,
  playingClips,
  type BakedClip,
  type BakeManifest,
  type Playing,
} from "./clips.js";
export { AnimdError, ConnectionError, DecodeError, RpcError, TimeoutError } from "./errors.js";
export * from "./frame.js";
export { DEFAULT_HAIR_LOOK, growHair, hairIndices, hairRibbons, RIBBON_STRIDE } from "./hair.js";
export type { Hair, HairLook } from "./hair.js";
export { jointMatrices, jointTransform, jointTransforms, type Space } from "./joints.js";
export type * from "./methods.js";
export { readReport, type ActorReport } from "./report.js";
export type * from "./results.js";
export * from "./skins.js";
export type { SubscribeOptions, Subscription, SubscriptionEvents } from "./subscription.js";
export { now, Timeline } from "./timeline.js";
export { Decoder } from "./wire/decoder.js";
