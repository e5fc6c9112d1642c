// A world's levels, in three.js.
import { Group, type Object3D } from "three";
import { clone } from "three/addons/utils/SkeletonUtils.js";

import type { Client } from "../client.js";
import { AnimdError, asError, ConnectionError, RpcError } from "../errors.js";
import type { Frame } from "../frame.js";
import type { LevelDescription } from "../protocol.js";
import type { Subscription } from "../subscription.js";
import { disposeModel, hide, loadGltf, meshesOf, nodeOf, ownMeshes } from "./model.js";
import type { GltfJson } from "./model.js";

/** One level. Its own transform is that of the actor that it rides on, if any. */
export class Level extends Group {
  /** @internal */
  constructor(
    readonly description: LevelDescription,
    model: Object3D,
  ) {
    super();
    const own = clone(model);
    own.position.fromArray(description.position);
    own.quaternion.fromArray(description.rotation);
    own.scale.fromArray(description.scale);
    this.keepChosen(own, !description.nodes);
    for (const mesh of meshesOf(own)) mesh.castShadow = mesh.receiveShadow = true;
    this.name = description.name;
    this.visible = description.actor === undefined;
    this.add(own);
  }

  private keepChosen(object: Object3D, isParentChosen: boolean): void {
    const { nodes = [], exclude } = this.description;
    const node = nodeOf(object) ?? -1;
    const isChosen = !exclude.includes(node) && (isParentChosen || nodes.includes(node));
    for (const child of [...object.children]) this.keepChosen(child, isChosen);
    if (!isChosen && node >= 0) ownMeshes(object).forEach(hide);
  }
}

/** The daemon takes every node, whichever scene it is in. */
function showAllNodes(json: GltfJson): void {
  const children = new Set(json.nodes?.flatMap((node) => node.children ?? []));
  json.scenes = [{ nodes: [...(json.nodes ?? []).keys()].filter((node) => !children.has(node)) }];
  json.scene = 0;
}

export interface SceneryListener {
  loaded(levels: Level[]): void;
  failed(error: Error): void;
}

/** Keeps the levels of a subscription's world in a group, through reloads. */
export class Scenery {
  /** By name. */
  readonly levels = new Map<string, Level>();
  private models: Object3D[] = [];
  /** Counts the requests, so that a slow one does not replace a later one. */
  private requests = 0;

  constructor(
    private readonly client: Client,
    private readonly subscription: Subscription,
    private readonly modelAddress: string,
    private readonly group: Group,
    private readonly listener: SceneryListener,
  ) {
    subscription.on("world.reloaded", () => void this.request());
    subscription.on("resumed", () => void this.request());
    subscription.on("closed", () => this.clear());
    void this.request();
  }

  /** A level whose actor is not in the frame is hidden. */
  update(frame: Frame): void {
    const riders = [...this.levels.values()].filter(({ description }) => description.actor);
    const actors = new Map(riders.length ? frame.actors.map((actor) => [actor.name, actor]) : []);
    for (const level of riders) {
      const actor = actors.get(level.description.actor ?? "");
      level.visible = actor !== undefined;
      if (!actor) continue;
      level.position.fromArray(actor.position);
      level.quaternion.fromArray(actor.rotation);
    }
  }

  /** The old levels stay until the new ones are ready. */
  private async request(): Promise<void> {
    const request = ++this.requests;
    const descriptions = await this.describe();
    if (!descriptions) return;
    const byUrl = new Map(descriptions.map((description) => [description.model_url, description]));
    const loads = [...byUrl].map(async ([url, level]) => [url, await this.load(level)] as const);
    const models = new Map(await Promise.all(loads));
    const loaded = [...models.values()].flatMap((model) => model ?? []);
    if (request !== this.requests) return loaded.forEach((scene) => disposeModel({ scene }));
    const hadAny = this.levels.size > 0;
    this.clear();
    this.models = loaded;
    for (const description of descriptions) {
      const model = models.get(description.model_url);
      if (model) this.levels.set(description.name, new Level(description, model));
    }
    for (const level of this.levels.values()) this.group.add(level);
    if (hadAny || this.levels.size) this.listener.loaded([...this.levels.values()]);
  }

  private async describe(): Promise<LevelDescription[] | undefined> {
    try {
      return (await this.client.call("world.levels", { world: this.subscription.world })).levels;
    } catch (error) {
      // The subscription tells of a world or a connection that has gone.
      if (!(error instanceof ConnectionError || error instanceof RpcError))
        this.listener.failed(asError(error));
    }
  }

  private async load({ name, model_url }: LevelDescription): Promise<Object3D | undefined> {
    try {
      return (await loadGltf(model_url, this.modelAddress, showAllNodes)).scene;
    } catch (cause) {
      const message = `cannot load the model of level '${name}': ${asError(cause).message}`;
      this.listener.failed(new AnimdError(message, { cause }));
    }
  }

  private clear(): void {
    this.requests++;
    for (const level of this.levels.values()) level.removeFromParent();
    for (const scene of this.models) disposeModel({ scene });
    this.levels.clear();
    this.models = [];
  }
}
