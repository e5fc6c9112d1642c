export { Cast, watch, type CastEvents, type WatchOptions } from "./cast.js";
export { Figure } from "./figure.js";
