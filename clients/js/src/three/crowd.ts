import { Group } from "three";

import { fromBase64 } from "../base64.js";
import type { Client } from "../client.js";
import { Emitter } from "../emitter.js";
import { AnimdError, asError, ConnectionError } from "../errors.js";
import type { Frame } from "../frame.js";
import type { Subscription } from "../subscription.js";
import { BakedInstances } from "./baked.js";
import { modelAddressOf, type WatchOptions } from "./cast.js";
import { disposeModel, loadModel } from "./model.js";
import { Scenery, type Level } from "./scenery.js";

export interface CrowdEvents {
  /** The models of the world's levels have arrived, or arrived again after a reload. */
  levels: [levels: Level[]];
  /** A character's bake has arrived, or arrived again after a reload. */
  loaded: [instances: BakedInstances];
  /** A character could not be baked or loaded, so its actors are not drawn. */
  error: [error: Error];
}

/** Subscribes to what actors are playing, not to their joints, and skins them on the GPU. */
export async function watchCrowd(
  client: Client,
  options: Omit<WatchOptions, "hair"> = {},
): Promise<Crowd> {
  const { models, levels = true, ...params } = options;
  const address = modelAddressOf(client, models);
  return new Crowd(client, await client.subscribe({ ...params, clips: true }), address, levels);
}

function discard(instances: BakedInstances | undefined): void {
  instances?.discard();
  if (instances) disposeModel(instances.model);
}

/** The actors of a subscription, as instances in three.js. */
export class Crowd extends Emitter<CrowdEvents> {
  /** Add this to a scene. */
  readonly group = new Group();
  /** By the character's name. */
  readonly instances = new Map<string, BakedInstances>();
  /** Those that were asked for since the last reload, which replaces the set. */
  private requested = new Set<string>();
  /** What `update` last drew. */
  frame?: Frame;
  private shown?: Frame;
  private readonly scenery?: Scenery;

  /** @internal */
  constructor(
    private readonly client: Client,
    readonly subscription: Subscription,
    private readonly modelAddress: string,
    withLevels: boolean,
  ) {
    super();
    if (withLevels) {
      this.scenery = new Scenery(client, subscription, modelAddress, this.group, {
        loaded: (levels) => {
          if (this.frame) this.scenery?.update(this.frame);
          this.shown = undefined;
          this.emit("levels", levels);
        },
        failed: (error) => this.emit("error", error),
      });
    }
    subscription.on("world.reloaded", () => this.reset());
    subscription.on("resumed", () => this.reset());
    subscription.on("closed", () => {
      this.reset();
      this.instances.forEach(discard);
      this.instances.clear();
    });
  }

  /** By name. They are in `group`. */
  get levels(): ReadonlyMap<string, Level> {
    return this.scenery?.levels ?? new Map();
  }

  /** Call it before each render. Returns false if nothing has changed. */
  update(now?: number): boolean {
    const frame = this.subscription.sample(now);
    if (!frame || frame === this.shown || this.subscription.isClosed) return false;
    this.frame = this.shown = frame;
    this.scenery?.update(frame);
    for (const { rig } of frame.actors) {
      if (!this.requested.has(rig.character)) void this.request(rig.character, this.requested);
    }
    for (const [character, instances] of this.instances) {
      instances.pose(frame.actors.filter(({ rig }) => rig.character === character));
    }
    return true;
  }

  /** Ends the subscription, and frees the models and textures. */
  async close(): Promise<void> {
    await this.subscription.close();
  }

  private reset(): void {
    this.requested = new Set();
    this.shown = undefined;
  }

  private async request(character: string, requested: Set<string>): Promise<void> {
    requested.add(character);
    try {
      const instances = await this.load(character);
      if (!instances) return;
      if (requested !== this.requested) return discard(instances);
      discard(this.instances.get(character));
      this.instances.set(character, instances);
      this.group.add(instances);
      this.shown = undefined;
      this.emit("loaded", instances);
    } catch (cause) {
      if (cause instanceof ConnectionError) return;
      const message = `cannot draw '${character}' as a crowd: ${asError(cause).message}`;
      this.emit("error", new AnimdError(message, { cause }));
    }
  }

  /** A character with no model has nothing to draw. */
  private async load(character: string): Promise<BakedInstances | undefined> {
    const params = { world: this.subscription.world, character };
    const description = await this.client.call("character.describe", params);
    if (!description.model) return undefined;
    const { manifest, image } = await this.client.call("character.bake", params);
    const sculpts = await Promise.all(
      (description.sculpts ?? []).map((morph) =>
        this.client.call("character.sculpt", { ...params, morph }),
      ),
    );
    const model = await loadModel(description, this.modelAddress, sculpts);
    return new BakedInstances(model, manifest, fromBase64(image).buffer);
  }
}
