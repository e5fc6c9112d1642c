// Instances of one model, skinned in the vertex shader from the texture that `animd bake` makes.
import { BufferAttribute, BufferGeometry, DynamicDrawUsage, FloatType, Group } from "three";
import { InstancedBufferAttribute, InstancedMesh, Matrix4, Quaternion, Vector3 } from "three";
import { DataTexture, RGBAFormat, type Material, type Mesh } from "three";
import { EXRLoader } from "three/addons/loaders/EXRLoader.js";

import { locateFrame, MAX_PLAYING, playingClips, type BakeManifest } from "../clips.js";
import { AnimdError } from "../errors.js";
import type { Actor } from "../frame.js";
import { meshesOfNode, type Model } from "./model.js";

const SKINNING = /* glsl */ `
uniform highp sampler2D baked;
uniform ivec2 bakedLayout; // matrices in a frame, and frames in a row
attribute vec4 slots, slotWeights;
attribute vec4 clipFrames, clipParts, clipWeights;

mat3x4 bakedMatrix(int frame, int slot) {
  int x = 3 * (frame % bakedLayout.y * bakedLayout.x + slot);
  // EXRLoader puts the image's top row last.
  int y = textureSize(baked, 0).y - 1 - frame / bakedLayout.y;
  return mat3x4(texelFetch(baked, ivec2(x, y), 0), texelFetch(baked, ivec2(x + 1, y), 0),
                texelFetch(baked, ivec2(x + 2, y), 0));
}

// Its columns are the rows of the vertex's matrix.
mat3x4 bakedSkin() {
  mat3x4 sum = mat3x4(0.0);
  for (int clip = 0; clip < 4 && clipWeights[clip] > 0.0; clip++) {
    int frame = int(clipFrames[clip]);
    float part = clipParts[clip];
    for (int i = 0; i < 4; i++) {
      if (slotWeights[i] == 0.0) continue;
      mat3x4 matrix = bakedMatrix(frame, int(slots[i])) * (1.0 - part);
      if (part > 0.0) matrix += bakedMatrix(frame + 1, int(slots[i])) * part;
      sum += matrix * (clipWeights[clip] * slotWeights[i]);
    }
  }
  return sum;
}

void main() {
  mat3x4 skin = bakedSkin();`;

const TURN_NORMAL = /* glsl */ `
objectNormal = vec4(objectNormal, 0.0) * skin;
#ifdef USE_TANGENT
  objectTangent = vec4(objectTangent, 0.0) * skin;
#endif`;

const INSTANCE_ATTRIBUTES = ["clipFrames", "clipParts", "clipWeights"] as const;
const ONE = new Vector3(1, 1, 1);

function readTexture(image: ArrayBuffer): DataTexture {
  const { data, width, height } = new EXRLoader().setDataType(FloatType).parse(image);
  const texture = new DataTexture(data as Float32Array, width, height, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return texture;
}

function skinnedFromTexture(
  original: Material,
  texture: DataTexture,
  manifest: BakeManifest,
): Material {
  const material = original.clone();
  material.onBeforeCompile = (shader) => {
    shader.uniforms.baked = { value: texture };
    shader.uniforms.bakedLayout = { value: [manifest.matrices, manifest.frames_per_row] };
    shader.vertexShader = shader.vertexShader
      .replace("void main() {", SKINNING)
      .replace("#include <skinnormal_vertex>", TURN_NORMAL)
      .replace("#include <skinning_vertex>", "transformed = vec4(transformed, 1.0) * skin;");
  };
  return material;
}

/** Without morph targets, and with each vertex's joints as places in the texture's palette. */
function withSlots(
  original: BufferGeometry,
  firstMatrix: number,
  skinned: boolean,
): BufferGeometry {
  const { skinIndex, skinWeight, ...attributes } = original.attributes;
  const geometry = new BufferGeometry().setIndex(original.index);
  Object.assign(geometry.attributes, attributes);
  const length = 4 * attributes.position.count;
  const [slots, weights] = [new Float32Array(length), new Float32Array(length)];
  const hasJoints = skinned && skinIndex && skinWeight;
  for (let i = 0; i < length; i++) {
    slots[i] = firstMatrix + (hasJoints ? skinIndex.getComponent(i >> 2, i & 3) : 0);
    weights[i] = hasJoints ? skinWeight.getComponent(i >> 2, i & 3) : Number(i % 4 === 0);
  }
  geometry.setAttribute("slots", new BufferAttribute(slots, 4));
  return geometry.setAttribute("slotWeights", new BufferAttribute(weights, 4));
}

function perInstance(capacity: number, size: number): InstancedBufferAttribute {
  return new InstancedBufferAttribute(new Float32Array(capacity * size), size).setUsage(
    DynamicDrawUsage,
  );
}

/** One draw call for each of the model's primitives, however many actors there are. */
export class BakedInstances extends Group {
  readonly meshes: InstancedMesh[] = [];
  private readonly texture: DataTexture;
  private placements = perInstance(0, 16);
  private playing = INSTANCE_ATTRIBUTES.map(() => perInstance(0, MAX_PLAYING));

  /** @internal */
  constructor(
    readonly model: Model,
    readonly manifest: BakeManifest,
    image: ArrayBuffer,
  ) {
    super();
    if (manifest.version !== 1)
      throw new AnimdError(`the bake is of version ${manifest.version}; upgrade this package`);
    this.texture = readTexture(image);
    for (const { node, first_matrix, skinned } of manifest.meshes) {
      for (const mesh of meshesOfNode(model.scene, node)) this.addMesh(mesh, first_matrix, skinned);
    }
  }

  /** The actors are from a subscription with `clips`. */
  pose(actors: readonly Actor[]): void {
    if (actors.length > this.placements.count) this.makeRoom(2 * actors.length);
    const [matrix, position, rotation] = [new Matrix4(), new Vector3(), new Quaternion()];
    actors.forEach((actor, index) => {
      matrix.compose(position.fromArray(actor.position), rotation.fromArray(actor.rotation), ONE);
      matrix.toArray(this.placements.array, 16 * index);
      this.play(actor, MAX_PLAYING * index);
    });
    for (const attribute of [this.placements, ...this.playing]) attribute.needsUpdate = true;
    for (const mesh of this.meshes) mesh.count = actors.length;
  }

  /** @internal The model is the caller's to free. */
  discard(): void {
    this.removeFromParent();
    this.texture.dispose();
    for (const mesh of this.meshes) {
      mesh.dispose();
      mesh.geometry.dispose();
      (mesh.material as Material).dispose();
    }
  }

  private addMesh(original: Mesh, firstMatrix: number, skinned: boolean): void {
    const material = skinnedFromTexture([original.material].flat()[0], this.texture, this.manifest);
    const mesh = new InstancedMesh(withSlots(original.geometry, firstMatrix, skinned), material, 0);
    mesh.name = original.name;
    mesh.frustumCulled = false;
    this.meshes.push(mesh);
    this.add(mesh);
  }

  private makeRoom(capacity: number): void {
    this.placements = perInstance(capacity, 16);
    this.playing = INSTANCE_ATTRIBUTES.map(() => perInstance(capacity, MAX_PLAYING));
    for (const mesh of this.meshes) {
      // This frees the old buffers, and makes three.js count the instances again.
      mesh.dispose();
      mesh.geometry.dispose();
      mesh.instanceMatrix = this.placements;
      INSTANCE_ATTRIBUTES.forEach((name, i) => mesh.geometry.setAttribute(name, this.playing[i]));
    }
  }

  private play(actor: Actor, at: number): void {
    const [frames, parts, weights] = this.playing.map(({ array }) => array);
    // After a reload, the stream may name a clip that this bake has not got.
    const clips = playingClips(actor).filter(({ clip }) => this.manifest.clips[clip]?.times.length);
    const total = clips.reduce((sum, { weight }) => sum + weight, 0);
    weights.fill(0, at, at + MAX_PLAYING);
    // Frame 0 is the rest pose.
    [frames[at], parts[at], weights[at]] = [0, 0, 1];
    clips.forEach(({ clip, time, weight }, slot) => {
      [frames[at + slot], parts[at + slot]] = locateFrame(this.manifest.clips[clip], time);
      weights[at + slot] = weight / total;
    });
  }
}
