// Skinning palettes.
import { AnimdError } from "./errors.js";
import type { Actor, Rig } from "./frame.js";
import { jointMatrices, multiplyMatrices, type Space } from "./joints.js";
import type { Skin } from "./results.js";

const bindings = new WeakMap<Skin, { rig: Rig; joints: number[] }>();

function jointsOf(skin: Skin, rig: Rig): number[] {
  const known = bindings.get(skin);
  if (known?.rig === rig) return known.joints;
  const joints = skin.joints.map((name) => {
    const joint = rig.jointNames.indexOf(name);
    if (joint >= 0) return joint;
    throw new AnimdError(`the frames lack joint '${name}', which skin '${skin.name}' needs`);
  });
  bindings.set(skin, { rig, joints });
  return joints;
}

/** For each of the skin's joints, its matrix times its inverse bind matrix, 16 numbers apart. */
export function skinPalette(actor: Actor, skin: Skin, space: Space = "world"): Float32Array {
  const matrices = jointMatrices(actor, space);
  const palette = new Float32Array(16 * skin.joints.length);
  jointsOf(skin, actor.rig).forEach((joint, place) => {
    const matrix = [...matrices.subarray(16 * joint, 16 * joint + 16)];
    palette.set(multiplyMatrices(matrix, skin.inverse_binds[place]), 16 * place);
  });
  return palette;
}
