export { SimulationError } from "../errors.js";
export type { FileContents, Files } from "./files.js";
export type { LogLevel, SimulationOptions } from "./handle.js";
export { Simulation, type InputMethod, type PoseSpace } from "./simulation.js";
export type { Motion, OverlapQuery, RaycastQuery, SimulationRig, SweepQuery } from "./structs.js";
export type { PredictedEvent } from "../prediction/events.js";
export { predict, Prediction } from "../prediction/prediction.js";
export type {
  PredictedMethod,
  PredictionEvents,
  PredictOptions,
} from "../prediction/prediction.js";
