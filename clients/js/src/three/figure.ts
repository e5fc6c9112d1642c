import {
  Color,
  Group,
  Object3D,
  SRGBColorSpace,
  type Material,
  type Mesh,
  type MeshStandardMaterial,
} from "three";
import { clone } from "three/addons/utils/SkeletonUtils.js";

import { unknownName } from "../errors.js";
import { JOINT_STRIDE, type Actor, type Rig, type Vector } from "../frame.js";
import type { CharacterDescription } from "../results.js";
import { Cloth } from "./cloth.js";
import type { HairMesh } from "./hair_mesh.js";
import { meshesOf, nodeOf, ownMeshes, type Model } from "./model.js";

const HAIR_COLOR: Vector = [0.42, 0.25, 0.14];

interface Morph {
  meshes: Mesh[];
  target: number;
}

/** Where each of a rig's values goes. A rig may hold only some joints. */
interface Binding {
  rig: Rig;
  joints: (Object3D | undefined)[];
  morphs: (Morph | undefined)[];
  /** What each curve hides. */
  curves: Object3D[][];
}

function indexNodes(scene: Object3D): Map<number | undefined, Object3D> {
  const nodes = new Map<number | undefined, Object3D>();
  scene.traverse((object) => nodes.set(nodeOf(object), object));
  return nodes;
}

/** One actor in a three.js scene, at the actor's position and rotation. */
export class Figure extends Group {
  readonly description: CharacterDescription;
  /** By the daemon's names for them. */
  readonly joints = new Map<string, Object3D>();
  readonly meshes: Mesh[];
  /** By the name of the part. */
  readonly hair = new Map<string, HairMesh>();
  /** Its model faces -Z, as VRM 0.x does. */
  readonly facesBack: boolean;
  private readonly morphs = new Map<string, Morph>();
  private readonly cloths: Cloth[] = [];
  /** By the name of the curve that hides them. */
  private readonly switched = new Map<string, Object3D[]>();
  private readonly ownMaterials = new Map<string, Material>();
  private readonly hairColors = new Map<string, Color>();
  private binding?: Binding;

  /** @internal */
  constructor(
    model: Model,
    public actor: Actor,
  ) {
    super();
    this.name = actor.name;
    this.description = model.description;
    this.facesBack = model.facesBack ?? false;
    this.add(clone(model.scene));
    this.meshes = meshesOf(this);
    for (const mesh of this.meshes) {
      mesh.castShadow = mesh.receiveShadow = true;
      // A skinned mesh's bounds are those of one pose.
      mesh.frustumCulled = !("isSkinnedMesh" in mesh);
    }
    this.findParts(model);
  }

  pose(actor: Actor): void {
    if (this.binding?.rig !== actor.rig) this.binding = this.bind(actor.rig);
    this.actor = actor;
    this.position.fromArray(actor.position);
    this.quaternion.fromArray(actor.rotation);
    this.scale.setScalar(actor.rig.scale);
    this.binding.joints.forEach((joint, index) => {
      joint?.position.fromArray(actor.joints, JOINT_STRIDE * index);
      joint?.quaternion.fromArray(actor.joints, JOINT_STRIDE * index + 3);
      joint?.scale.fromArray(actor.joints, JOINT_STRIDE * index + 7);
    });
    this.binding.morphs.forEach((morph, index) => {
      morph?.meshes.forEach(({ morphTargetInfluences: weights }) => {
        if (weights) weights[morph.target] = actor.morphs[index];
      });
    });
    this.binding.curves.forEach((objects, index) => {
      for (const object of objects) object.visible = actor.curves[index] <= 0.5;
    });
    for (const cloth of this.cloths) cloth.update();
  }

  /** The value of a curve, in the pose that is shown. */
  curve(name: string): number {
    const { rig, curves } = this.actor;
    if (!rig.curveNames.includes(name)) throw unknownName("curve", name, rig.curveNames);
    return curves[rig.curveNames.indexOf(name)];
  }

  /** This figure's own copy of a material, by its name in the model, or that of a bare cloth. */
  material(name: string): MeshStandardMaterial {
    if (!this.ownMaterials.has(name)) this.ownMaterials.set(name, this.copyMaterial(name));
    return this.ownMaterials.get(name) as MeshStandardMaterial;
  }

  /** The colour of one of this figure's `hair` parts, to change even before the hair has come. */
  hairColor(part: string): Color {
    const color = this.hairColors.get(part);
    if (!color) throw unknownName("hair", part, this.hairColors.keys());
    return color;
  }

  /** @internal Geometry and most materials belong to the model. */
  discard(): void {
    this.removeFromParent();
    for (const mesh of meshesOf(this)) mesh.skeleton?.dispose();
    for (const cloth of this.cloths) cloth.discard();
    for (const hair of this.hair.values()) hair.discard();
    for (const material of this.ownMaterials.values()) material.dispose();
  }

  private copyMaterial(name: string): Material {
    const meshes = [...this.meshes, ...this.cloths.flatMap(meshesOf)] as Mesh<never, Material>[];
    const users = meshes.filter(({ material }) => material.name === name);
    // A cloth's comes last, and has two sides.
    const copy = users.at(-1)?.material.clone();
    if (!copy)
      throw unknownName("material", name, new Set(meshes.map(({ material }) => material.name)));
    for (const mesh of users) mesh.material = copy;
    return copy;
  }

  private findParts(model: Model): void {
    const nodes = indexNodes(this);
    for (const { name, node, parent } of model.description.joints) {
      const joint = node === null ? this.addPoint(parent) : nodes.get(node);
      if (joint) this.joints.set(name, joint);
    }
    this.findSwitched(nodes, this.addCloths(nodes));
    for (const part of model.description.parts) {
      if (part.kind !== "hair") continue;
      this.hairColors.set(
        part.name,
        new Color().setRGB(...(part.color ?? HAIR_COLOR), SRGBColorSpace),
      );
    }
    model.morphs.forEach(({ node, target }, index) => {
      const object = nodes.get(node);
      const meshes = object ? ownMeshes(object) : [];
      this.morphs.set(model.description.morphs[index], { meshes, target });
    });
  }

  /** A socket, or a point of cloth, is a joint that the model does not have. */
  private addPoint(parent: string | null): Object3D {
    const point = new Object3D();
    ((parent !== null && this.joints.get(parent)) || this).add(point);
    return point;
  }

  /** A cloth is drawn in place of its mesh, which stays hidden. */
  private findSwitched(
    nodes: Map<number | undefined, Object3D>,
    cloths: Map<Object3D, Cloth>,
  ): void {
    for (const { node, curve } of this.description.switched_meshes ?? []) {
      const object = nodes.get(node);
      const objects = object?.visible ? [object] : [];
      object?.traverse((below) => {
        const cloth = cloths.get(below);
        if (cloth) objects.push(cloth);
      });
      this.switched.set(curve, objects);
    }
  }

  /** Gives those that stand in for a node. */
  private addCloths(nodes: Map<number | undefined, Object3D>): Map<Object3D, Cloth> {
    const byOriginal = new Map<Object3D, Cloth>();
    for (const part of this.description.parts) {
      if (part.kind !== "cloth" || !part.triangles) continue;
      const points = part.particles.flatMap(({ joint }) => this.joints.get(joint) ?? []);
      const original = part.mesh && nodes.get(part.mesh.node);
      const originals = original ? ownMeshes(original) : [];
      const cloth = new Cloth(part, points, originals, this.description.scale);
      this.cloths.push(cloth);
      this.add(cloth);
      if (original) byOriginal.set(original, cloth);
    }
    return byOriginal;
  }

  private bind(rig: Rig): Binding {
    return {
      rig,
      joints: rig.jointNames.map((name) => this.joints.get(name)),
      morphs: rig.morphNames.map((name) => this.morphs.get(name)),
      curves: rig.curveNames.map((name) => this.switched.get(name) ?? []),
    };
  }
}
