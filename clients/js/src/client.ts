import { DEFAULT_ADDRESS } from "#connect";
import type { Bulk } from "./bulk.js";
import { Connection, type ConnectionListener, type Notice } from "./connection.js";
import { Emitter } from "./emitter.js";
import { ConnectionError, DecodeError, RpcError, TimeoutError } from "./errors.js";
import type { Arguments, Call, Method, Outcomes, Result, Results } from "./methods.js";
import { Router } from "./router.js";
import { Subscription, type SubscribeOptions } from "./subscription.js";
import { FRAME_TYPE } from "./wire/decoder.js";

const FIRST_RETRY_MILLISECONDS = 100;
const MAX_RETRY_MILLISECONDS = 2000;

export interface ConnectOptions {
  /** Presented with `hello` on each connection. */
  token?: string;
  /** Seconds that a call or an attempt to connect may take: no limit for calls, and 5 to connect. */
  timeout?: number;
  /** Whether to connect again when the connection is lost: true. */
  reconnect?: boolean;
  /** For a nats:// address: options for `connect` of @nats-io/transport-node, or a connection. */
  nats?: object;
}

export interface BatchOptions {
  /** Lists each RpcError in place of its result, and throws none. */
  returnErrors?: boolean;
}

export interface ClientEvents {
  /** Reconnected. The subscriptions start again from key frames. */
  connected: [];
  disconnected: [error: ConnectionError];
  /** Every one, whether or not a subscription reports it too. */
  notification: [method: string, params: Record<string, unknown>];
  /** A fault that belongs to no call and no subscription. */
  error: [error: Error];
}

/**
 * @param address http://HOST:PORT, and in Node also tcp://HOST:PORT, unix:PATH or a fleet's
 * nats://HOST:PORT. The default is where a daemon listens unless told otherwise.
 */
export async function connect(address?: string, options: ConnectOptions = {}): Promise<Client> {
  const client = new Client(address ?? DEFAULT_ADDRESS, options);
  await client.open();
  return client;
}

/** A timer that overflows, as with Infinity, would fire at once. */
function after(seconds: number, task: () => void): ReturnType<typeof setTimeout> {
  return setTimeout(task, Math.min(1000 * seconds, 2 ** 31 - 1));
}

export class Client extends Emitter<ClientEvents> {
  private readonly router = new Router();
  /** The latest, which may be still opening or already over. */
  private connection?: Connection;
  private state: "apart" | "connected" | "closed" = "apart";
  /** The world of its view, if it is a player. */
  private ownWorld?: string;
  private retry?: ReturnType<typeof setTimeout>;

  /** @internal */
  constructor(
    readonly address: string,
    private readonly options: ConnectOptions,
  ) {
    super();
  }

  get isConnected(): boolean {
    return this.state === "connected";
  }

  /** Seconds that frames take from the daemon to here, with every queue on the way. */
  get lag(): number {
    return this.connection?.lag ?? 0;
  }

  /** Rejects with an RpcError, a ConnectionError or a TimeoutError. A call never runs twice. */
  call<Name extends Method>(method: Name, ...[params]: Arguments<Name>): Promise<Result<Name>> {
    return this.request(method, params) as Promise<Result<Name>>;
  }

  /** As `call`, for a method that this package has no types for. */
  async request(method: string, params?: object): Promise<unknown> {
    return this.inTime(this.live().call([method, params]));
  }

  /** Runs calls in order with no tick between them. All run, and the first failure is thrown. */
  batch<const Calls extends readonly Call[]>(calls: Calls): Promise<Results<Calls>>;
  batch<const Calls extends readonly Call[]>(
    calls: Calls,
    options: BatchOptions,
  ): Promise<Outcomes<Calls>>;
  async batch(calls: readonly Call[], { returnErrors }: BatchOptions = {}): Promise<unknown> {
    const keep = (error: unknown) => {
      if (returnErrors && error instanceof RpcError) return error;
      throw error;
    };
    const replies = this.live().batch(calls);
    return this.inTime(Promise.all(replies.map((reply) => reply.catch(keep))));
  }

  /** Gives the ids that were passed over, because their actors have gone or are attached. */
  async callBulk(bulk: Bulk): Promise<number[]> {
    const result = await this.inTime(this.live().exchange((id) => bulk.encode(id)));
    return (result as { skipped?: number[] }).skipped ?? [];
  }

  /** Listeners that are added as soon as this resolves miss nothing, not even the first frame. */
  async subscribe(options: SubscribeOptions = {}): Promise<Subscription> {
    if ((options.format as string) === "json") {
      throw new TypeError('for JSON frames, call "subscribe" and listen for notifications');
    }
    const { world = this.ownWorld } = options;
    // Without mixed rates, a view's tiers do not apply.
    const mixed = this.ownWorld !== undefined && options.format !== "hair" && { mixed_rates: true };
    const recipes =
      options.format === "recipe"
        ? await (await import("./recipes.js")).RecipeDecoder.create()
        : undefined;
    const subscription = new Subscription(this.router, { ...mixed, ...options, world }, recipes);
    try {
      await this.inTime(subscription.start(this.live()));
    } catch (error) {
      subscription.end(); // It unsubscribes if the daemon answers after all.
      throw error;
    }
    return subscription;
  }

  /** Ends the subscriptions, and rejects the calls that await a reply. */
  close(): void {
    this.state = "closed";
    clearTimeout(this.retry);
    this.connection?.close("the client was closed");
    for (const subscription of this.router.subscriptions) subscription.end();
  }

  /** @internal */
  async open(): Promise<void> {
    const { token, timeout = 5 } = this.options;
    const connection = (this.connection = this.openConnection());
    const deadline = after(timeout, () => connection.close("no answer in time"));
    try {
      await connection.opened;
      const { world } = (await connection.call(["hello", { token }])) as Result<"hello">;
      this.ownWorld = world;
    } catch (error) {
      connection.close("it refused hello");
      throw error;
    } finally {
      clearTimeout(deadline);
    }
    if (this.state === "apart") this.state = "connected";
  }

  private openConnection(): Connection {
    const listener: ConnectionListener = {
      binary: (message) => this.receiveFrame(message),
      notified: (method, params) => this.receiveNotice(method, params),
      refused: (error) => this.emit("error", error),
      closed: (error) => this.lose(error),
    };
    return new Connection(this.address, listener, this.options.nats);
  }

  private live(): Connection {
    if (this.isConnected && this.connection) return this.connection;
    const advice =
      this.state === "closed" ? "the client was closed" : "wait for the event 'connected'";
    throw new ConnectionError(`not connected to ${this.address}; ${advice}`);
  }

  private inTime<Value>(reply: Promise<Value>): Promise<Value> {
    const { timeout } = this.options;
    if (timeout === undefined) return reply;
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new TimeoutError(`${this.address} did not respond in time`));
      const deadline = after(timeout, giveUp);
      void reply.then(resolve, reject).finally(() => clearTimeout(deadline));
    });
  }

  private receiveFrame(message: Uint8Array): void {
    // A later daemon may send other types.
    if (message.length && message[0] !== FRAME_TYPE) return;
    if (this.router.deliverFrame(message)) return;
    this.emit("error", new DecodeError("the frame is truncated"));
  }

  private receiveNotice(method: string, params: Notice): void {
    this.router.deliverNotice(method, params);
    this.emit("notification", method, params);
  }

  private lose(error: ConnectionError): void {
    if (!this.isConnected) return;
    this.state = "apart";
    for (const subscription of this.router.subscriptions) subscription.suspend();
    if (this.options.reconnect === false) this.close();
    else this.reconnectAfter(FIRST_RETRY_MILLISECONDS);
    this.emit("disconnected", error);
  }

  private reconnectAfter(milliseconds: number): void {
    if (this.state === "closed") return;
    const next = Math.min(2 * milliseconds, MAX_RETRY_MILLISECONDS);
    const attempt = () =>
      void this.open().then(
        () => this.resume(),
        () => this.reconnectAfter(next),
      );
    // At scattered moments, so that a daemon's clients do not all return at once.
    this.retry = setTimeout(attempt, milliseconds * (0.5 + Math.random() / 2));
  }

  private resume(): void {
    if (!this.isConnected) return;
    for (const subscription of this.router.subscriptions) subscription.resume(this.live());
    this.emit("connected");
  }
}
