import { readFile } from "node:fs/promises";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** Loads a GLB without its textures, which Node cannot decode. */
export async function loadModel(path) {
  const loader = new GLTFLoader();
  loader.register(() => ({ name: "no_textures", loadTexture: async () => null }));
  return loader.parseAsync(new Uint8Array(await readFile(path)).buffer, "");
}
