// Draco's decoder is part of the page, which may fetch nothing from elsewhere.
import { setDracoLoader } from "animd/three";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";

/** Data URLs, which bundle.js defines. */
declare const DRACO_DECODER: { js: string; wasm: string };

export function enableDraco(): void {
  setDracoLoader(new DRACOLoader().setDecoderPath(DRACO_DECODER));
}
