import {
  Box3,
  BufferAttribute,
  Color,
  DataTexture,
  FloatType,
  InstancedBufferAttribute,
} from "three";
import { InstancedBufferGeometry, Mesh, RGBAFormat, Sphere, Vector2, Vector3 } from "three";
import type { Camera, ColorRepresentation, MeshLambertMaterial, WebGLRenderer } from "three";

import { followerOf, hairIndices, randomFrom, type Hair, type HairLook } from "../hair.js";
import { hairDepthMaterial, hairMaterial, TEXTURE_WIDTH } from "./hair_material.js";

const LEAST_PIXELS = 0.8;
/** Strands that are drawn for each pixel of the hair's radius on the screen. More add nothing. */
const STRANDS_PER_PIXEL = 80;

function ribbonGeometry(hair: Hair, look: HairLook): InstancedBufferGeometry {
  const geometry = new InstancedBufferGeometry();
  const ribbon = new Float32Array(6 * look.samples);
  for (let vertex = 0; vertex < 2 * look.samples; vertex++) {
    ribbon.set([(vertex >> 1) / (look.samples - 1), vertex % 2 ? 1 : -1], 3 * vertex);
  }
  geometry.setAttribute("position", new BufferAttribute(ribbon, 3));
  // Unused, but three.js shades flat without it.
  geometry.setAttribute("normal", new BufferAttribute(ribbon, 3));
  geometry.setIndex(new BufferAttribute(hairIndices(1, look), 1));
  const count = hair.strandCount * (1 + look.followers);
  const [sources, mixture, stray] = [4, 4, 3].map((size) => new Float32Array(size * count));
  const random = randomFrom(0);
  for (let strand = 0; strand < count; strand++) {
    const { guides, weights, offset, length } = followerOf(hair, look, strand);
    sources.set([...guides, length], 4 * strand);
    mixture.set([...weights, random()], 4 * strand);
    stray.set(offset, 3 * strand);
  }
  for (const [name, numbers] of Object.entries({ sources, mixture, stray })) {
    geometry.setAttribute(name, new InstancedBufferAttribute(numbers, numbers.length / count));
  }
  geometry.instanceCount = count;
  return geometry;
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
    super(ribbonGeometry(hair, look));
    const rows = Math.ceil((hair.strandCount * hair.points) / TEXTURE_WIDTH);
    this.texels = new Float32Array(4 * TEXTURE_WIDTH * rows);
    const guides = new DataTexture(this.texels, TEXTURE_WIDTH, rows, RGBAFormat, FloatType);
    this.uniforms = {
      hairGuides: { value: guides },
      hairPoints: { value: hair.points },
      hairWidth: { value: look.width },
      hairTaper: { value: look.taper },
      hairLeastWidth: { value: 0 },
      hairCentre: { value: new Vector3() },
    };
    this.material = hairMaterial(new Color(color), this.uniforms);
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
    this.uniforms.hairLeastWidth.value = LEAST_PIXELS / height;
    const seen = this.roots
      .clone()
      .applyMatrix4(this.matrixWorld)
      .applyMatrix4(camera.matrixWorldInverse);
    const projection = camera.projectionMatrix.elements;
    const depth = projection[11] ? seen.center.length() : 1;
    const wanted = (STRANDS_PER_PIXEL * seen.radius * projection[5] * height) / 2 / depth;
    this.geometry.instanceCount = Math.min(Math.ceil(wanted), this.geometry.attributes.stray.count);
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
