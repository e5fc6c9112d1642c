import type { Notice } from "../connection.js";
import { RpcError } from "../errors.js";
import type { Message } from "../link.js";
import type { SubscribeParams } from "../methods.js";
import { type FleetClient, type Reply, WRONG_STATE } from "./fleet_client.js";
import { Reassembler, type NatsMessage, numberIn, parseJson, textOf } from "./nats.js";

const CHECK_MILLISECONDS = 250;
const SILENCE_MILLISECONDS = 2500;
const FIRST_FRAME_MILLISECONDS = 20000;
const OPENING_BRACE = 0x7b;
const FRAME = {
  headerSize: 24,
  type: 1,
  flags: 3,
  subscription: 4,
  epoch: 8,
  sequence: 12,
  tick: 16,
};

interface Notification {
  method: string;
  params: Notice;
}

/**
 * A subscription to a world of a fleet. It passes on only what a socket would have carried: no frame
 * after a gap until a key frame, every event once and in order, and nothing from a daemon that has
 * lost the world.
 */
export class FleetSubscription {
  private readonly world: string;
  private readonly reassembler = new Reassembler();
  private frames?: { subject: string; unsubscribe(): void };
  private events?: { unsubscribe(): void };
  private timer?: ReturnType<typeof setInterval>;
  private term = 0;
  private eventTerm = 0;
  private lastEvent = 0;
  private inStep = false;
  /** Of the next frame. JSON frames have none, and need none. */
  private sequence?: number;
  /** Of the last frame that was passed on. */
  private shown = { epoch: 0, tick: 0 };
  private heardAt = Date.now();
  private isAsking = false;
  private isCatchingUp = false;
  private hasEnded = false;
  private onFirstFrame?: () => void;

  constructor(
    private readonly client: FleetClient,
    private readonly id: number,
    private params: SubscribeParams,
    private readonly deliver: (message: Message) => void,
  ) {
    this.world = params.world ?? "main";
  }

  /** As on a socket, `started` comes straight after the first frame, and before any event. */
  async start(started: () => void): Promise<void> {
    this.lastEvent = await this.subscribe(this.params);
    this.eventTerm = this.term;
    this.timer = setInterval(() => this.check(), CHECK_MILLISECONDS);
    await new Promise<void>((resolve, reject) => {
      const giveUp = () => {
        this.onFirstFrame = undefined;
        reject(new RpcError("no frame came", WRONG_STATE));
      };
      const deadline = setTimeout(giveUp, FIRST_FRAME_MILLISECONDS);
      this.onFirstFrame = () => {
        this.onFirstFrame = undefined;
        clearTimeout(deadline);
        resolve(started());
      };
      if (this.params.frames === false || this.hasEnded) this.onFirstFrame();
      this.check();
    });
    if (this.hasEnded) return this.end();
    const subject = this.client.subject("events", this.world);
    this.events = this.listen(subject, (batch) => this.onEvents(batch));
    void this.catchUp();
  }

  async move(near: SubscribeParams["near"]): Promise<void> {
    if (!this.params.near) {
      throw new RpcError("that subscription was made without 'near', so it cannot move", -32602);
    }
    await this.subscribe({ ...this.params, near });
    this.params = { ...this.params, near };
    this.check();
  }

  end(): void {
    this.hasEnded = true;
    clearInterval(this.timer);
    this.frames?.unsubscribe();
    this.events?.unsubscribe();
    this.onFirstFrame?.();
  }

  private listen(subject: string, hear: (message: NatsMessage) => void) {
    return this.client.nats.subscribe(subject, {
      callback: (error, message) => {
        if (!error) return hear(message);
        const failure = { code: WRONG_STATE, message: error.message };
        this.deliver(JSON.stringify({ id: null, error: failure }));
      },
    });
  }

  /** Also brings a key frame, and starts the broadcast on a new daemon. Returns the last event. */
  private async subscribe(params: SubscribeParams): Promise<number> {
    const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "subscribe", params });
    const reply = await this.client.call(this.client.route(["subscribe"], this.world), request);
    type Outcome = { result?: { subject: string; events: number }; error?: RpcError };
    const { result, error } = parseJson<Outcome>(textOf(reply.data)) ?? {};
    if (!result) throw new RpcError(error?.message ?? "no reply", error?.code ?? WRONG_STATE);
    const { subject, events } = result;
    if (this.acceptTerm(reply) && subject !== this.frames?.subject && !this.hasEnded) {
      this.frames?.unsubscribe();
      const heard = this.listen(subject, (message) => this.onBroadcast(message));
      this.frames = { subject, unsubscribe: () => heard.unsubscribe() };
      this.inStep = false;
    }
    return events;
  }

  private check(): void {
    const isSilent = Date.now() > this.heardAt + SILENCE_MILLISECONDS;
    const wantsKey = !this.inStep && this.params.frames !== false;
    if (isSilent) void this.catchUp();
    if (this.isAsking || this.hasEnded || !(isSilent || wantsKey)) return;
    this.isAsking = true;
    void this.subscribe(this.params)
      .catch(() => undefined)
      .finally(() => (this.isAsking = false));
  }

  /** False for a message from before the latest move. */
  private acceptTerm(message: NatsMessage): boolean {
    const term = numberIn(message, "Animd-Term");
    if (term > this.term)
      [this.term, this.inStep, this.shown] = [term, false, { epoch: 0, tick: 0 }];
    return term === this.term;
  }

  private onBroadcast(message: NatsMessage): void {
    if (!this.acceptTerm(message)) return;
    this.heardAt = Date.now();
    if (!message.data.length) return this.onHeartbeat(message);
    const frame = this.reassembler.add(message);
    if (frame?.[0] === FRAME.type) this.onBinaryFrame(frame);
    else if (frame?.[0] === OPENING_BRACE) this.onJsonFrame(frame);
    if (this.inStep) this.onFirstFrame?.();
  }

  private onHeartbeat(heartbeat: NatsMessage): void {
    const sent = numberIn(heartbeat, "Animd-Frames");
    this.inStep &&= sent === (this.sequence ?? sent);
    if (numberIn(heartbeat, "Animd-Events") > this.lastEvent) void this.catchUp();
  }

  /** A server that was silent passes on old frames when it comes back. */
  private isStale(epoch: number, tick: number): boolean {
    return epoch === this.shown.epoch ? tick < this.shown.tick : epoch < this.shown.epoch;
  }

  private onJsonFrame(frame: Uint8Array): void {
    const notification = parseJson<Notification>(textOf(frame));
    const [epoch, tick] = [Number(notification?.params.epoch), Number(notification?.params.tick)];
    if (this.isStale(epoch, tick)) return;
    this.shown = { epoch, tick };
    this.inStep = this.notify(notification);
  }

  private onBinaryFrame(frame: Uint8Array): void {
    if (frame.length < FRAME.headerSize) return;
    const header = new DataView(frame.buffer);
    const epoch = header.getUint32(FRAME.epoch, true);
    const tick = Number(header.getBigInt64(FRAME.tick, true));
    if (this.isStale(epoch, tick)) return;
    const sequence = header.getUint32(FRAME.sequence, true);
    this.inStep = frame[FRAME.flags] === 1 || (this.inStep && sequence === this.sequence);
    this.sequence = (sequence + 1) % 2 ** 32;
    header.setUint32(FRAME.subscription, this.id, true);
    if (!this.inStep) return;
    this.shown = { epoch, tick };
    this.deliver(frame);
  }

  private onEvents(batch: NatsMessage): void {
    if (numberIn(batch, "Nats-Last-Sequence") > this.lastEvent) void this.catchUp();
    else this.takeEvents(batch);
  }

  private async catchUp(): Promise<void> {
    if (this.isCatchingUp || !this.events) return;
    this.isCatchingUp = true;
    const next = () => this.client.nextEvents(this.world, this.lastEvent).catch(() => undefined);
    for (let batch; !this.hasEnded && (batch = await next());) this.takeEvents(batch);
    this.isCatchingUp = false;
  }

  /** Frames run ahead of events, so those have a term of their own. */
  private takeEvents(batch: Reply): void {
    const [sequence, term] = [numberIn(batch, "Nats-Sequence"), numberIn(batch, "Animd-Term")];
    if (sequence <= this.lastEvent) return;
    this.lastEvent = sequence;
    if (term < this.eventTerm) return;
    this.eventTerm = term;
    this.acceptTerm(batch);
    for (const line of textOf(batch.data).split("\n")) {
      const notification = parseJson<Notification>(line);
      if (notification?.params && this.wants(notification)) this.notify(notification);
      if (notification?.method === "world.destroyed") this.end();
    }
  }

  /** A world's events are stored once for everybody, so each reader chooses its own. */
  private wants({ method, params: { name, actor } }: Notification): boolean {
    const { events = true, states = false, actors } = this.params;
    if (method !== "event" && method !== "events.lost") return true;
    if (!events || (name === "state.change" && !states)) return false;
    return !actors || !actor || name === "script.error" || actors.includes(actor as string);
  }

  private notify(notification?: Notification): boolean {
    if (!notification || this.hasEnded) return false;
    const params = { ...notification.params, subscription: this.id };
    this.deliver(JSON.stringify({ ...notification, params }));
    return true;
  }
}
