import { Box3, BufferAttribute, DataTexture, FloatType, InstancedBufferGeometry } from "three";
import { Mesh, RGBAFormat, Sphere, Vector2, Vector3 } from "three";
import type { Camera, ColorRepresentation, MeshLambertMaterial, WebGLRenderer } from "three";

import { followerOf, hairIndices, randomFrom, type Hair, type HairLook } from "../hair.js";
import { BATCH, hairDepthMaterial, hairMaterial, TEXTURE_WIDTH } from "./hair_material.js";

const MIN_PIXELS = 0.8;
/** Strands that are drawn for each pixel of the hair's radius on the screen. More add nothing. */
const STRANDS_PER_PIXEL = 80;
/** The share of those that cast the shadow. */
const SHADOW_SHARE = 0.25;

function batchGeometry(look: HairLook): InstancedBufferGeometry {
  const geometry = new InstancedBufferGeometry();
  const vertices = new Float32Array(6 * look.samples * BATCH);
  for (let vertex = 0; vertex < 2 * look.samples * BATCH; vertex++) {
    const [strand, sample] = [Math.floor(vertex / 2 / look.samples), (vertex >> 1) % look.samples];
    vertices.set([sample / (look.samples - 1), vertex % 2 ? 1 : -1, strand], 3 * vertex);
  }
  const position = new BufferAttribute(vertices, 3);
  // The normal is unused, but three.js shades flat without one.
  geometry.setAttribute("position", position).setAttribute("normal", position);
  geometry.instanceCount = 1;
  return geometry.setIndex(new BufferAttribute(hairIndices(BATCH, look), 1));
}

function texelsFor(count: number): Float32Array {
  return new Float32Array(4 * TEXTURE_WIDTH * Math.ceil(count / TEXTURE_WIDTH));
}

function textureOf(texels: Float32Array): DataTexture {
  const rows = texels.length / 4 / TEXTURE_WIDTH;
  const texture = new DataTexture(texels, TEXTURE_WIDTH, rows, RGBAFormat, FloatType);
  texture.needsUpdate = true;
  return texture;
}

/** Three texels for each strand, with a random number for its shade. */
function followerTexels(hair: Hair, look: HairLook, count: number): Float32Array {
  const [texels, random] = [texelsFor(3 * count), randomFrom(0)];
  for (let strand = 0; strand < count; strand++) {
    const { guides, weights, offset, length } = followerOf(hair, look, strand);
    texels.set([...guides, length, ...weights, random(), ...offset], 12 * strand);
  }
  return texels;
}

/** One head of hair, along its joint's axes. Only its guides go to the GPU in each frame. */
export class HairMesh extends Mesh<InstancedBufferGeometry, MeshLambertMaterial> {
  private readonly texels: Float32Array;
  private readonly uniforms;
  /** Around the roots, which never move, and as far as the longest strand reaches. */
  private readonly roots = new Sphere();

  constructor(
    public hair: Hair,
    look: HairLook,
    color: ColorRepresentation,
  ) {
    super(batchGeometry(look));
    const strands = hair.strandCount * (1 + look.followers);
    this.texels = texelsFor(hair.strandCount * hair.points);
    this.uniforms = {
      hairGuides: { value: textureOf(this.texels) },
      hairFollowers: { value: textureOf(followerTexels(hair, look, strands)) },
      hairStrands: { value: strands },
      hairPoints: { value: hair.points },
      hairWidth: { value: look.width },
      hairTaper: { value: look.taper },
      hairMinWidth: { value: 0 },
      hairCentre: { value: new Vector3() },
    };
    this.material = hairMaterial(color, this.uniforms);
    this.customDepthMaterial = hairDepthMaterial(this.uniforms);
    this.castShadow = this.receiveShadow = true;
    this.measure(look);
    this.show(hair);
  }

  /** Whether it can show this, which it can until a reload changes the strands. */
  fits({ strandCount, points, neighbours }: Hair): boolean {
    const own = this.hair;
    if (strandCount !== own.strandCount || points !== own.points) return false;
    return (
      neighbours === own.neighbours || neighbours.every((each, i) => each === own.neighbours[i])
    );
  }

  show(hair: Hair): void {
    const { texels } = this;
    const { positions, points, counts } = (this.hair = hair);
    for (let from = 0, to = 0; from < positions.length; from += 3, to += 4) {
      texels[to] = positions[from];
      texels[to + 1] = positions[from + 1];
      texels[to + 2] = positions[from + 2];
    }
    counts.forEach((count, strand) => (texels[4 * strand * points + 3] = count));
    this.uniforms.hairGuides.value.needsUpdate = true;
  }

  discard(): void {
    this.removeFromParent();
    this.geometry.dispose();
    this.material.dispose();
    this.customDepthMaterial?.dispose();
    this.uniforms.hairGuides.value.dispose();
    this.uniforms.hairFollowers.value.dispose();
  }

  /** Its vertices exist only on the GPU, so for bounds the tips of guides stand in for them. */
  override getVertexPosition(index: number, target: Vector3): Vector3 {
    const { strandCount, points, positions } = this.hair;
    return target.fromArray(positions, 3 * (((index % strandCount) + 1) * points - 1));
  }

  override raycast(): void {}

  override onBeforeRender(renderer: WebGLRenderer, _: unknown, camera: Camera): void {
    const height =
      renderer.getRenderTarget()?.height ?? renderer.getDrawingBufferSize(new Vector2()).y;
    this.uniforms.hairMinWidth.value = MIN_PIXELS / height;
    this.geometry.instanceCount = Math.ceil(this.strandsFor(camera, height) / BATCH);
  }

  override onBeforeShadow(renderer: WebGLRenderer, _: unknown, camera: Camera): void {
    this.geometry.instanceCount = Math.ceil(
      (SHADOW_SHARE * this.strandsFor(camera, renderer.domElement.height)) / BATCH,
    );
  }

  private strandsFor(camera: Camera, height: number): number {
    const seen = this.roots
      .clone()
      .applyMatrix4(this.matrixWorld)
      .applyMatrix4(camera.matrixWorldInverse);
    const projection = camera.projectionMatrix.elements;
    const depth = projection[11] ? seen.center.length() : 1;
    const wanted = (STRANDS_PER_PIXEL * seen.radius * projection[5] * height) / 2 / depth;
    return Math.min(wanted, this.uniforms.hairStrands.value);
  }

  private measure(look: HairLook): void {
    const { strandCount, points, positions } = this.hair;
    const pointAt = (index: number) => new Vector3().fromArray(positions, 3 * index);
    const roots = Array.from({ length: strandCount }, (_, strand) => pointAt(strand * points));
    let longest = 0;
    for (let strand = 0; strand < strandCount; strand++) {
      let length = 0;
      for (let i = strand * points + 1; i < (strand + 1) * points; i++) {
        length += pointAt(i).distanceTo(pointAt(i - 1));
      }
      longest = Math.max(longest, length);
    }
    this.roots.setFromPoints(roots);
    this.uniforms.hairCentre.value.copy(this.roots.center);
    const reach = this.roots.radius + longest + look.scatter + look.width;
    this.geometry.boundingSphere = new Sphere(this.roots.center, reach);
    this.geometry.boundingBox = this.geometry.boundingSphere.getBoundingBox(new Box3());
    this.roots.radius = Math.max(this.roots.radius, longest / 3);
  }
}
