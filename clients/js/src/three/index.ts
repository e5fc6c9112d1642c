export { BakedInstances } from "./baked.js";
export { Cast, watch, type CastEvents, type WatchOptions } from "./cast.js";
export { Crowd, watchCrowd, type CrowdEvents } from "./crowd.js";
export { Figure } from "./figure.js";
export { HairMesh } from "./hair_mesh.js";
export type { HairOptions } from "./hair_layer.js";
export { setDracoLoader } from "./model.js";
export { Level } from "./scenery.js";
