// Skinning palettes, and what the methods about skins and meshes give.
import { AnimdError } from "./errors.js";
import type { Actor, Rig } from "./frame.js";
import { jointMatrices, multiplyMatrices, type Space } from "./joints.js";
import type { Clock } from "./results.js";

/** From `character.skins`. Matrices are 4x4, and column-major. */
export interface Skin {
  name: string;
  joints: string[];
  inverse_binds: number[][];
}

export interface Palettes extends Clock {
  skins: { name: string; matrices: number[][] }[];
}

export interface MeshDescription {
  node: number;
  /** Null for a rigid mesh. */
  skin: number | null;
  /** How many vertices each has. A mesh's vertices are theirs, one primitive after another. */
  primitives: number[];
  /** Three vertices for each. */
  triangles: number[];
}

export interface Meshes {
  meshes: Record<string, MeshDescription>;
}

export interface Vertices extends Clock {
  /** Three numbers for each vertex. */
  meshes: Record<string, { positions: number[]; normals?: number[] }>;
}

/** A morph target that a script derives. */
export interface Sculpt {
  /** Whose mesh it moves. */
  node: number;
  /** The model's node that holds the sculpted copy, and is not to be drawn. */
  copy: number | null;
  /** Those that move. The other two have three numbers for each, to be added. */
  vertices: number[];
  positions: number[];
  normals: number[];
}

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
