// A character's model, ready to be cloned for each actor.
import { Bone, Group, Texture, type Mesh, type Object3D, type SkinnedMesh } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import type { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { GLTFLoader, type GLTF } from "three/addons/loaders/GLTFLoader.js";

import { AnimdError } from "../errors.js";
import type { CharacterDescription, Sculpt } from "../results.js";
import { addTarget } from "./sculpt.js";

export interface Model {
  description: CharacterDescription;
  scene: Object3D;
  /** For each of the description's morphs. */
  morphs: { node: number; target: number }[];
  /** It is VRM 0.x, which faces -Z. */
  facesBack?: boolean;
}

export interface GltfJson {
  extensions?: { VRM?: unknown };
  scene?: number;
  scenes?: { nodes?: number[] }[];
  nodes?: { mesh?: number; children?: number[]; extras?: unknown }[];
  meshes?: { primitives?: { targets?: unknown[] }[] }[];
}

let dracoLoader: DRACOLoader | undefined;

/** Lets models with Draco-compressed meshes load. Without one, they show as joints alone. */
export function setDracoLoader(loader: DRACOLoader): void {
  dracoLoader = loader;
}

/** The glTF node that an object stands for. three.js changes names, so they cannot tell. */
export function nodeOf(object: Object3D): number | undefined {
  return object.userData.animdNode as number | undefined;
}

/** The loader copies `extras` to `userData`, which survives cloning. */
function tagNodes(json: GltfJson): void {
  json.nodes?.forEach((node, index) => {
    node.extras = { ...(typeof node.extras === "object" ? node.extras : {}), animdNode: index };
  });
}

/** Keeps the default scene alone, and makes sure that the whole skeleton is in it. */
function chooseScene(json: GltfJson, description: CharacterDescription): void {
  const roots = description.joints.filter((joint) => joint.parent === null);
  const nodes = json.scenes?.[json.scene ?? 0]?.nodes ?? [];
  json.scenes = [
    { nodes: [...new Set([...nodes, ...roots.flatMap((joint) => joint.node ?? [])])] },
  ];
  json.scene = 0;
}

function listMorphs({ nodes = [], meshes = [] }: GltfJson): Model["morphs"] {
  return nodes.flatMap(({ mesh }, node) => {
    const primitives = mesh === undefined ? [] : (meshes[mesh].primitives ?? []);
    const length = Math.max(0, ...primitives.map(({ targets = [] }) => targets.length));
    return Array.from({ length }, (_, target) => ({ node, target }));
  });
}

/** `prepare` may change the file's JSON before it is read. */
export async function loadGltf(
  path: string,
  base: string,
  prepare: (json: GltfJson) => void,
): Promise<GLTF> {
  if (!path) throw new AnimdError("the daemon does not serve it");
  // Below the address's own path, which a proxy may have given it.
  const url = new URL(`.${path}`, base);
  const response = await fetch(url);
  if (!response.ok) throw new AnimdError(`${url.pathname} gives ${response.status}`);
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).register((parser) => {
    tagNodes(parser.json as GltfJson);
    prepare(parser.json as GltfJson);
    return { name: "animd_nodes" };
  });
  if (dracoLoader) loader.setDRACOLoader(dracoLoader);
  return loader.parseAsync(await response.arrayBuffer(), new URL(".", url).href);
}

export async function loadModel(
  description: CharacterDescription,
  base: string,
  sculpts: Sculpt[],
): Promise<Model> {
  const gltf = await loadGltf(description.model_url, base, (json) =>
    chooseScene(json, description),
  );
  const morphs = listMorphs(gltf.parser.json as GltfJson);
  for (const sculpt of sculpts) {
    const target = morphs.filter(({ node }) => node === sculpt.node).length;
    addTarget(meshesOfNode(gltf.scene, sculpt.node), sculpt, target);
    morphs.push({ node: sculpt.node, target });
    meshesOfNode(gltf.scene, sculpt.copy).forEach(hide);
  }
  const facesBack = (gltf.parser.json as GltfJson).extensions?.VRM !== undefined;
  return { description, scene: gltf.scene, morphs, facesBack };
}

/** The meshes that a node shows itself: one for each primitive, and none of its child nodes'. */
export function ownMeshes(object: Object3D): Mesh[] {
  const below = object.children.filter((child) => nodeOf(child) === undefined).flatMap(ownMeshes);
  return "isMesh" in object ? [object as Mesh, ...below] : below;
}

/** Without hiding the nodes below it. */
export function hide(mesh: Mesh): void {
  if (mesh.children.length) mesh.layers.disableAll();
  else mesh.removeFromParent();
}

export function meshesOfNode(scene: Object3D, node: number | null): Mesh[] {
  const meshes: Mesh[] = [];
  scene.traverse((object) => {
    if (nodeOf(object) === node) meshes.push(...ownMeshes(object));
  });
  return meshes;
}

/** Joints alone, to stand in for a model that cannot be loaded. */
export function bareModel(description: CharacterDescription): Model {
  const scene = new Group();
  const bones = new Map<string | null, Object3D>([[null, scene]]);
  for (const { name, parent, node } of description.joints) {
    const bone = new Bone();
    bone.userData.animdNode = node;
    bones.get(parent)?.add(bone);
    bones.set(name, bone);
  }
  return { description, scene, morphs: [] };
}

export function meshesOf(root: Object3D): (Mesh & Partial<Pick<SkinnedMesh, "skeleton">>)[] {
  return root.getObjectsByProperty("isMesh", true) as Mesh[];
}

export function disposeModel(model: Pick<Model, "scene">): void {
  for (const mesh of meshesOf(model.scene)) {
    mesh.geometry.dispose();
    for (const material of [mesh.material].flat()) {
      for (const value of Object.values(material)) {
        if (value instanceof Texture) value.dispose();
      }
      material.dispose();
    }
  }
}
