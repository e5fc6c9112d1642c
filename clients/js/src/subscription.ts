import type { Connection, Notice } from "./connection.js";
import { Emitter } from "./emitter.js";
import { asError, ConnectionError, DecodeError, RpcError } from "./errors.js";
import type { Frame, Vector } from "./frame.js";
import type { Sphere, SubscribeParams } from "./methods.js";
import type { RecipeDecoder } from "./recipes.js";
import type { Notifications, WorldEvent } from "./results.js";
import type { Router } from "./router.js";
import { Timeline } from "./timeline.js";
import { Decoder } from "./wire/decoder.js";

const RETRY_MILLISECONDS = 500;
/** The code for a hash that a reload has outdated. A key frame is then on its way. */
const WRONG_STATE = -32001;

type Outcome = Frame | DecodeError;

export interface SubscribeOptions extends SubscribeParams {
  format?: "packed" | "raw" | "hair" | "recipe";
  /** Seconds by which `sample` shows the world late: a frame interval, the slowest actor's, and 50 ms. */
  delay?: number;
}

type NotificationEvents = { [Name in keyof Notifications]: [params: Notifications[Name]] };

/** Those with dotted names are the protocol's notifications. */
export interface SubscriptionEvents extends NotificationEvents {
  frame: [frame: Frame];
  event: [event: WorldEvent];
  /** By `move`. */
  moved: [near: Sphere & { position: Vector }];
  /** By `add` or `remove`. */
  listed: [names: readonly string[], isAdded: boolean];
  /** It started again, after a lost connection or a bad frame. Characters may have changed. */
  resumed: [];
  /** A frame or a compiled character did not decode, or starting again failed. It keeps trying. */
  error: [error: Error];
  /** For good: it or its client was closed. */
  closed: [];
}

/** A stream of frames and events that outlives any one connection. */
export class Subscription extends Emitter<SubscriptionEvents> {
  readonly world: string;
  readonly timeline: Timeline;
  /** The newest frame, as it arrived. */
  latest?: Frame;
  isClosed = false;
  /** @internal */
  readonly params: SubscribeParams;
  /** @internal Whether each name was last added or removed. */
  readonly listed = new Map<string, boolean>();
  private readonly decoder = new Decoder();
  /** Where it runs now. */
  private route?: { connection: Connection; id: number };
  /** What has arrived while a compiled character is fetched. */
  private held?: (() => void)[];
  private retry?: ReturnType<typeof setTimeout>;

  /** @internal */
  constructor(
    private readonly router: Router,
    { delay, ...params }: SubscribeOptions,
    private readonly recipes?: RecipeDecoder,
  ) {
    super();
    this.params = params;
    this.world = params.world ?? "main";
    this.timeline = new Timeline(delay);
  }

  /** The world as it should be drawn now. */
  sample(now?: number): Frame | undefined {
    return this.timeline.sample(now);
  }

  /** For one that was made with `near`. Without a connection, the next one gets the new place. */
  async move(position: Vector, radius: number): Promise<void> {
    const near = { position: [...position] satisfies Vector, radius };
    await this.tell("subscription.update", { near });
    this.params.near = near;
    this.emit("moved", near);
  }

  /** Has these actors sent, wherever they are. Like `move`, it holds across connections. */
  add(...names: string[]): Promise<void> {
    return this.list(names, true);
  }

  /** Has them left out, even within `near`. */
  remove(...names: string[]): Promise<void> {
    return this.list(names, false);
  }

  async close(): Promise<void> {
    const told = this.tell("unsubscribe");
    this.end();
    await told;
  }

  /** @internal */
  get id(): number | undefined {
    return this.route?.id;
  }

  /** @internal */
  async start(connection: Connection): Promise<void> {
    let first: Outcome | Promise<Outcome> | undefined;
    await this.router.subscribe(connection, this.params, (id, firstMessage) => {
      this.route = { connection, id };
      if (this.isClosed) return this.abandon();
      this.router.subscriptions.add(this);
      this.listAgain();
      const outcome = (first = firstMessage && this.decode(firstMessage));
      // The caller has had no chance to listen yet.
      if (outcome instanceof Promise) this.announceLater(outcome);
      else connection.holdUntil(() => this.announce(outcome));
    });
    if (first instanceof Promise) await first;
  }

  /** @internal */
  resume(connection: Connection): void {
    this.start(connection).then(
      () => this.emit("resumed"),
      (error) => {
        if (error instanceof ConnectionError || this.isClosed) return;
        this.resumeSoon(connection);
        this.emit("error", asError(error));
      },
    );
  }

  /** @internal */
  suspend(): void {
    clearTimeout(this.retry);
    this.route = undefined;
  }

  /** @internal */
  end(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.suspend();
    this.router.subscriptions.delete(this);
    this.emit("closed");
  }

  /** @internal */
  receive(message: Uint8Array): void {
    if (this.held) return void this.held.push(() => this.receive(message));
    const outcome = this.decode(message);
    if (outcome instanceof Promise) this.announceLater(outcome);
    else this.announce(outcome);
  }

  /** @internal */
  notify(method: string, params: Notice): void {
    if (this.held) return void this.held.push(() => this.notify(method, params));
    if (method === "world.destroyed") this.suspend();
    // Only dotted names, so that no later notification is taken for one of the events above.
    if (method === "event" || method.includes(".")) this.emit(method as "event", params as never);
  }

  private async list(names: string[], isAdded: boolean): Promise<void> {
    await this.tell("subscription.update", { [isAdded ? "add" : "remove"]: names });
    for (const name of names) this.listed.set(name, isAdded);
    this.emit("listed", names, isAdded);
  }

  private listAgain(): void {
    if (!this.listed.size) return;
    const names = (isAdded: boolean) =>
      [...this.listed.keys()].filter((name) => this.listed.get(name) === isAdded);
    this.tell("subscription.update", { add: names(true), remove: names(false) }).catch((error) =>
      this.emit("error", asError(error)),
    );
  }

  /** A frame of recipes may have to wait for its compiled characters. */
  private decode(message: Uint8Array): Outcome | Promise<Outcome> {
    let frame;
    try {
      frame = (this.recipes ?? this.decoder).decode(message);
    } catch (error) {
      if (error instanceof DecodeError) return error;
      throw error;
    }
    return this.recipes?.missing ? this.supply(this.recipes, frame) : this.keep(frame);
  }

  private keep(frame: Frame): Frame {
    this.timeline.add(frame);
    return (this.latest = frame);
  }

  private async supply(recipes: RecipeDecoder, frame: Frame): Promise<Frame> {
    const { characters } = this.router;
    for (let missing; (missing = recipes.missing);) {
      let bytes, failure;
      try {
        const wanted = { world: frame.world, ...missing };
        bytes = this.route && (await characters.fetch(this.route.connection, wanted));
      } catch (error) {
        const isOutdated = error instanceof RpcError && error.code === WRONG_STATE;
        if (!isOutdated && !(error instanceof ConnectionError)) failure = asError(error);
      }
      const defined = recipes.define(bytes ?? new Uint8Array());
      frame = defined.frame;
      if (defined.error) characters.forget(missing.hash);
      const error = bytes ? defined.error : failure;
      if (error) this.held?.push(() => this.emit("error", error));
    }
    return this.keep(frame);
  }

  /** Holds back all that follows, and lets code that awaits the frame run first. */
  private announceLater(outcome: Promise<Outcome>): void {
    const held: (() => void)[] = (this.held = []);
    const release = (first: () => void) =>
      setTimeout(() => {
        this.held = undefined;
        for (const task of [first, ...held]) {
          if (this.held) (this.held as typeof held).push(task);
          else if (!this.isClosed) task();
        }
      });
    outcome.then(
      (frame) => release(() => this.announce(frame)),
      (error) => release(() => this.emit("error", asError(error))),
    );
  }

  private announce(outcome: Outcome | undefined): void {
    if (!outcome || !this.route) return;
    if (!(outcome instanceof DecodeError)) return this.emit("frame", outcome);
    // Only a new subscription brings a key frame.
    const { connection } = this.route;
    this.abandon();
    this.resumeSoon(connection);
    this.emit("error", outcome);
  }

  private abandon(): void {
    this.tell("unsubscribe").catch(() => undefined);
    this.suspend();
  }

  private resumeSoon(connection: Connection): void {
    this.retry = setTimeout(() => this.resume(connection), RETRY_MILLISECONDS);
  }

  private async tell(method: string, params: object = {}): Promise<void> {
    if (!this.route) return;
    const { connection, id } = this.route;
    try {
      await connection.call([method, { world: this.world, subscription: id, ...params }]);
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
    }
  }
}
