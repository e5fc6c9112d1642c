import { BufferAttribute, BufferGeometry, Color, DoubleSide, Group, Mesh } from "three";
import { CylinderGeometry, InstancedMesh, Matrix4, MeshStandardMaterial } from "three";
import { Quaternion, Vector3, type Material, type Object3D } from "three";

import type { BodyDescription } from "../results.js";

/** Metres. */
const ROPE_RADIUS = 0.009;
const UP = new Vector3(0, 1, 0);

/** The same part has the same colour on every actor. */
function plainMaterial(name: string): MeshStandardMaterial {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  const color = new Color().setHSL(hue / 360, 0.55, 0.35);
  return new MeshStandardMaterial({ name, color, roughness: 0.85 });
}

/** A mesh whose vertices follow particles. */
interface Surface {
  mesh: Mesh<BufferGeometry, Material>;
  particles: number[];
}

function surface(geometry: BufferGeometry, material: Material, particles: number[]): Surface {
  geometry.setAttribute("position", new BufferAttribute(new Float32Array(3 * particles.length), 3));
  material.side = DoubleSide;
  return { mesh: new Mesh(geometry, material), particles };
}

/** Keeps the texture coordinates and materials of the meshes that the cloth stands in for. */
function surfacesLike(originals: Mesh[], vertices: number[]): Surface[] {
  let first = 0;
  return originals.map((original) => {
    const geometry = original.geometry.clone();
    const count = geometry.getAttribute("position").count;
    geometry.morphAttributes = {};
    for (const stale of ["normal", "tangent"]) geometry.deleteAttribute(stale);
    original.visible = false;
    const material = [original.material].flat()[0].clone();
    return surface(geometry, material, vertices.slice(first, (first += count)));
  });
}

/** Cloth without bones, in its figure's space. Its points arrive as joints without a parent. */
export class Cloth extends Group {
  private readonly surfaces: Surface[] = [];
  private readonly rope?: InstancedMesh<BufferGeometry, Material>;

  constructor(
    private readonly part: BodyDescription,
    private readonly points: Object3D[],
    originals: Mesh[],
    private readonly modelScale: number,
  ) {
    super();
    this.name = part.name;
    if (part.mesh && originals.length) {
      this.surfaces = surfacesLike(originals, part.mesh.vertices);
    } else if (part.triangles?.length) {
      const geometry = new BufferGeometry().setIndex(part.triangles);
      this.surfaces = [surface(geometry, plainMaterial(part.name), [...points.keys()])];
    } else {
      const piece = new CylinderGeometry(1, 1, 1, 6);
      this.rope = new InstancedMesh(piece, plainMaterial(part.name), part.links.length);
    }
    for (const mesh of this.meshes) {
      mesh.castShadow = true;
      mesh.frustumCulled = false;
      this.add(mesh);
    }
  }

  /** Follows the points. */
  update(): void {
    for (const { mesh, particles } of this.surfaces) {
      const positions = mesh.geometry.getAttribute("position");
      particles.forEach((particle, vertex) => {
        const { x, y, z } = this.points[particle].position;
        positions.setXYZ(vertex, x, y, z);
      });
      positions.needsUpdate = true;
      mesh.geometry.computeVertexNormals();
    }
    if (this.rope) this.updateRope(this.rope);
  }

  discard(): void {
    for (const { geometry, material } of this.meshes) {
      geometry.dispose();
      material.dispose();
    }
    this.rope?.dispose();
  }

  private get meshes(): Mesh<BufferGeometry, Material>[] {
    return this.rope ? [this.rope] : this.surfaces.map(({ mesh }) => mesh);
  }

  private updateRope(rope: InstancedMesh): void {
    const [middle, way, size] = [new Vector3(), new Vector3(), new Vector3()];
    const [turn, matrix] = [new Quaternion(), new Matrix4()];
    const radius = ROPE_RADIUS / this.modelScale;
    this.part.links.forEach(([a, b], index) => {
      const [from, to] = [this.points[a].position, this.points[b].position];
      size.set(radius, way.subVectors(to, from).length() + radius, radius);
      turn.setFromUnitVectors(UP, way.normalize());
      rope.setMatrixAt(index, matrix.compose(middle.lerpVectors(from, to, 0.5), turn, size));
    });
    rope.instanceMatrix.needsUpdate = true;
  }
}
