import { Group } from "three";

import type { Client } from "../client.js";
import { Emitter } from "../emitter.js";
import { AnimdError, asError, ConnectionError } from "../errors.js";
import type { Actor, Frame } from "../frame.js";
import type { WorldEvent } from "../results.js";
import type { SubscribeOptions, Subscription } from "../subscription.js";
import { isWebAddress } from "../websocket.js";
import { EventDelay } from "./event_delay.js";
import { Figure } from "./figure.js";
import { bareModel, disposeModel, loadModel, type Model } from "./model.js";
import { Scenery, type Level } from "./scenery.js";
import { HairLayer, type HairOptions } from "./hair_layer.js";

export interface WatchOptions extends SubscribeOptions {
  /** The daemon's http:// address, if the client is connected to another. */
  models?: string;
  /** False leaves the world's levels out. */
  levels?: boolean;
  /** False leaves strand hair out. */
  hair?: HairOptions | false;
}

/** What a cast needs of a Prediction, whose module it does not load. */
export interface Predicting {
  has(actor: string | null | undefined): boolean;
  sample(others: Frame, now?: number): Frame;
}

export interface CastEvents {
  /** The models of the world's levels have arrived, or arrived again after a reload. */
  levels: [levels: Level[]];
  /** An actor has appeared, or its character was reloaded. It is already posed. */
  added: [figure: Figure];
  removed: [figure: Figure];
  /** From `update`, once the poses of its tick are drawn. */
  event: [event: WorldEvent];
  /** A frame of strand hair has arrived, on a subscription of its own. */
  hair: [frame: Frame];
  /** A character could not be described, or its model not loaded, so its figures have no meshes. */
  error: [error: Error];
}

/** @internal */
export function modelAddressOf(client: Client, models = client.address): string {
  if (!isWebAddress(models))
    throw new TypeError(
      "models come over HTTP: connect to the daemon's http:// address, or give that as `models`",
    );
  return models.replace(/^ws/, "http").replace(/\/?$/, "/");
}

/** Subscribes, and keeps a figure for each actor. */
export async function watch(client: Client, options: WatchOptions = {}): Promise<Cast> {
  const { models, levels = true, hair = {}, ...params } = options;
  const address = modelAddressOf(client, models);
  return new Cast(client, await client.subscribe(params), address, hair, levels);
}

/** The actors of a subscription, in three.js. */
export class Cast extends Emitter<CastEvents> {
  /** Add this to a scene. */
  readonly group = new Group();
  /** By the actor's name. */
  readonly figures = new Map<string, Figure>();
  /** What `update` last drew. Its `time` is the one to pass to a query. */
  frame?: Frame;
  /** Its actors are drawn as it predicts them, and their events are left to it. */
  prediction?: Predicting;
  private readonly eventDelay: EventDelay;
  private readonly models = new Map<string, Model>();
  /** A token for each character that was asked for since the last reload. */
  private readonly requests = new Map<string, symbol>();
  private shown?: Frame;
  private readonly scenery?: Scenery;
  private held?: Frame;
  private readonly hairLayer?: HairLayer;

  /** @internal */
  constructor(
    private readonly client: Client,
    readonly subscription: Subscription,
    private readonly modelAddress: string,
    hair: HairOptions | false,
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
    this.eventDelay = new EventDelay(subscription);
    const arrived = (frame: Frame) => {
      this.shown = undefined;
      this.emit("hair", frame);
    };
    const failed = (error: unknown) => {
      if (!(error instanceof ConnectionError)) this.emit("error", asError(error));
    };
    if (hair) this.hairLayer = new HairLayer(client, subscription, hair, { arrived, failed });
    subscription.on("world.reloaded", () => this.forgetRequests());
    subscription.on("resumed", () => this.forgetRequests());
    subscription.on("closed", () => this.clear());
  }

  /** By name. They are in `group`. */
  get levels(): ReadonlyMap<string, Level> {
    return this.scenery?.levels ?? new Map();
  }

  /** Call it before each render. Returns false if nothing has changed. */
  update(now?: number): boolean {
    const frame = this.held ?? this.sample(now);
    if (!frame || frame === this.shown || this.subscription.isClosed) return false;
    this.frame = this.shown = frame;
    this.scenery?.update(frame);
    const names = new Set(frame.actors.map((actor) => actor.name));
    for (const figure of this.figures.values()) {
      if (!names.has(figure.name)) this.remove(figure);
    }
    for (const actor of frame.actors) this.show(actor);
    this.hairLayer?.update(this.figures, frame);
    for (const event of this.eventDelay.take(frame)) {
      if (!this.prediction?.has(event.actor)) this.emit("event", event);
    }
    return true;
  }

  /** Shows this frame in place of the stream, until it is given undefined. */
  hold(frame: Frame | undefined): void {
    this.held = frame;
  }

  /** Ends the subscription, and frees the models. */
  async close(): Promise<void> {
    await this.subscription.close();
  }

  private sample(now?: number): Frame | undefined {
    const frame = this.subscription.sample(now);
    return frame && this.prediction ? this.prediction.sample(frame, now) : frame;
  }

  private show(actor: Actor): void {
    const { character } = actor.rig;
    if (!this.requests.has(character)) void this.request(character);
    const model = this.models.get(character);
    const figure = this.figures.get(actor.name);
    if (figure && figure.description === model?.description) return figure.pose(actor);
    if (figure) this.remove(figure);
    if (model) this.add(new Figure(model, actor));
  }

  private add(figure: Figure): void {
    figure.pose(figure.actor);
    this.figures.set(figure.name, figure);
    this.group.add(figure);
    this.hairLayer?.addFigure(figure);
    this.emit("added", figure);
  }

  private remove(figure: Figure): void {
    this.figures.delete(figure.name);
    figure.discard();
    this.emit("removed", figure);
  }

  /** The old model stays in use until the new one is ready. */
  private async request(character: string): Promise<void> {
    const token = Symbol();
    this.requests.set(character, token);
    const model = await this.load(character);
    if (!model) return;
    if (this.requests.get(character) !== token) return disposeModel(model);
    const old = this.models.get(character);
    if (old) disposeModel(old);
    this.models.set(character, model);
    this.shown = undefined;
  }

  private async load(character: string): Promise<Model | undefined> {
    const { world } = this.subscription;
    let description;
    try {
      description = await this.client.call("character.describe", { world, character });
      const sculpts = await Promise.all(
        (description.sculpts ?? []).map((morph) =>
          this.client.call("character.sculpt", { world, character, morph }),
        ),
      );
      return await loadModel(description, this.modelAddress, sculpts);
    } catch (cause) {
      if (cause instanceof ConnectionError) return undefined;
      const message = `cannot load the model of '${character}': ${asError(cause).message}`;
      this.emit("error", new AnimdError(message, { cause }));
      return description && bareModel(description);
    }
  }

  private forgetRequests(): void {
    this.requests.clear();
    this.shown = undefined;
  }

  private clear(): void {
    for (const figure of this.figures.values()) this.remove(figure);
    for (const model of this.models.values()) disposeModel(model);
    this.models.clear();
    this.requests.clear();
  }
}
