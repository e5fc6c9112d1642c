import { fromBase64 } from "../base64.js";
import { blendActors } from "../blend.js";
import type { Client } from "../client.js";
import { Emitter } from "../emitter.js";
import { asError, ConnectionError } from "../errors.js";
import type { Actor, Frame } from "../frame.js";
import type { Params, Result } from "../methods.js";
import type { WorldEvent } from "../results.js";
import type { SimulationOptions } from "../sim/handle.js";
import type { Simulation } from "../sim/simulation.js";
import type { Subscription } from "../subscription.js";
import { now } from "../timeline.js";
import { PredictionClock } from "./clock.js";
import { PoseError } from "./easing.js";
import { EventLedger, type PredictedEvent } from "./events.js";
import { checksumOf, Predictor, type Input } from "./predictor.js";
import { SharedScript } from "./shared_script.js";

const CHECKS_PER_SECOND = 15;
/** Seconds that it goes on past the server's last word, and waits for an input's answer. */
const PATIENCE = 2;
/** Seconds of its latest ticks, one of which a check is expected to find the server at. */
const EXPECTED_SPAN = 0.25;
const RETRY_SECONDS = 1;

export type PredictedMethod =
  | "actor.set"
  | "actor.send"
  | "actor.go"
  | "actor.impulse"
  | "actor.reset_physics"
  | "actor.follow"
  | "actor.attach"
  | "actor.detach"
  | "actor.start"
  | "actor.stop"
  | "actor.pair";

export interface PredictOptions extends Pick<SimulationOptions, "log"> {
  actors: readonly string[];
  world?: string;
  /**
   * Takes an input, with its `world` and `tick`, to the daemon: by default `client.request`. It
   * should settle when the daemon has answered.
   */
  send?: (method: PredictedMethod, params: object) => Promise<unknown>;
  /** Seconds in which the error of a correction fades: 0.25. */
  ease?: number;
}

export interface PredictionEvents {
  event: [event: PredictedEvent];
  /** The server's state at that tick was another, and that many ticks were run again. */
  corrected: [correction: { tick: number; ticks: number }];
  /** The script has changed, and `simulation` is a new one. */
  reloaded: [];
  /** An input was refused, or the server's state or script could not be had. It keeps trying. */
  error: [error: Error];
}

interface SentInput extends Input {
  readonly sent: number;
  isAnswered: boolean;
}

type Check = Result<"prediction.check">;

/** Runs these actors here, ahead of the server, with the script that it shares. */
export async function predict(client: Client, options: PredictOptions): Promise<Prediction> {
  const { world, actors } = options;
  const events = await client.subscribe({ world, actors: [...actors], frames: false });
  let prediction;
  try {
    const script = new SharedScript(client, events.world, options.log);
    prediction = new Prediction(client, options, events, script, await script.load());
    await prediction.start();
    return prediction;
  } catch (error) {
    await (prediction ?? events).close().catch(() => undefined);
    throw error;
  }
}

export class Prediction extends Emitter<PredictionEvents> {
  private readonly inputs = new Set<SentInput>();
  private readonly clock: PredictionClock;
  private readonly ledger: EventLedger;
  private readonly tickRate: number;
  private predictor: Predictor;
  private scriptHash: string;
  /** When it may next try to load the script. */
  private reloadAt = 0;
  /** Of the last check that was heeded, or -1 before the first state. */
  private serverTick = -1;
  private led: readonly string[] = [];
  private checks = { sent: 0, answered: 0, waiting: 0, overtaken: 0, hasFailed: false };
  /** The part of the present tick that has passed. */
  private fraction = 0;
  private readonly errors = new Map<number, { error: PoseError; since: number }>();
  private timer?: ReturnType<typeof setInterval>;

  /** @internal */
  constructor(
    private readonly client: Client,
    private readonly options: PredictOptions,
    private readonly events: Subscription,
    private readonly script: SharedScript,
    { simulation, hash }: { simulation: Simulation; hash: string },
  ) {
    super();
    this.tickRate = simulation.tickRate;
    this.clock = new PredictionClock(this.tickRate);
    this.ledger = new EventLedger(this.tickRate, (event) => this.emit("event", event));
    [this.predictor, this.scriptHash] = [this.predictorOf(simulation), hash];
    events.on("event", (event) => this.isOwn(event) && this.ledger.receive(event));
    events.on("closed", () => clearInterval(this.timer));
  }

  /** The tick that an input would be given now. */
  get tick(): number {
    return this.predictor.tick;
  }

  /** For reading params, vars and states. It may be a tick further on. */
  get simulation(): Simulation {
    return this.predictor.simulation;
  }

  /** Whether that actor is one of those that it was asked to predict. */
  has(actor: string | null | undefined): boolean {
    return this.options.actors.includes(actor as string);
  }

  /** Acts here at once, and goes to the server. Throws, and sends nothing, if it has a mistake. */
  input<Name extends PredictedMethod>(
    method: Name,
    params: Omit<Params<Name>, "world" | "tick">,
  ): void {
    const sent = now();
    this.advance(sent);
    const { tick } = this;
    const input = { tick, method, params: structuredClone(params), sent, isAnswered: false };
    this.predictor.apply(method, input.params);
    this.inputs.add(input);
    void this.send(input);
  }

  /**
   * The predicted actors as they should be drawn now.
   * @param others A subscription's sample. The result is that, with these actors replaced.
   */
  sample(others?: Frame, moment = now()): Frame {
    this.advance(moment);
    const isShown = ({ name }: Actor) => !others || !this.led.includes(name);
    const own = this.shownActors(moment).filter(isShown);
    const rest = others?.actors.filter(({ name }) => !this.has(name) || this.led.includes(name));
    const actors = [...own, ...(rest ?? [])].sort((a, b) => a.id - b.id);
    const { tick, tickRate } = this;
    const time = (tick + this.fraction) / tickRate;
    const stream = { subscription: 0, epoch: 0, sequence: 0, interval: 1, isKey: true, size: 0 };
    return { ...(others ?? { ...stream, world: this.events.world, tick, time, tickRate }), actors };
  }

  async close(): Promise<void> {
    await this.events.close();
  }

  /** @internal */
  async start(): Promise<void> {
    await this.check();
    if (this.events.isClosed) throw new ConnectionError("the client was closed");
    this.timer = setInterval(() => void this.poll(), 1000 / CHECKS_PER_SECOND);
  }

  private isOwn({ actor, name }: WorldEvent): boolean {
    return this.has(actor) && name !== "script.error";
  }

  private predictorOf(simulation: Simulation): Predictor {
    const raise = (event: WorldEvent) => this.isOwn(event) && this.ledger.predict(event);
    return new Predictor(simulation, this.inputs, raise);
  }

  private async send(input: SentInput): Promise<void> {
    const { send = (method, params) => this.client.request(method, params) } = this.options;
    const { tick, method, params } = input;
    try {
      await send(method as PredictedMethod, { ...params, world: this.events.world, tick });
      input.isAnswered = true;
    } catch (error) {
      this.inputs.delete(input);
      this.emit("error", asError(error));
    }
  }

  /** The tick that it should be at, and how far into it. */
  private readClock(moment: number): number {
    const ticks = Math.min(this.clock.read(moment), this.serverTick + PATIENCE * this.tickRate);
    return Math.max(ticks, this.serverTick);
  }

  private advance(moment: number): void {
    if (this.events.isClosed) throw new ConnectionError("the prediction was closed");
    const ticks = Math.max(this.readClock(moment), this.tick);
    this.fraction = ticks % 1;
    this.predictor.advanceTo(Math.floor(ticks));
  }

  private predictedActors(): Actor[] {
    const { actors, nextActors } = this.predictor;
    return nextActors.map((next, i) =>
      next.teleports === actors[i].teleports ? blendActors(actors[i], next, this.fraction) : next,
    );
  }

  private shownActors(moment: number): Actor[] {
    return this.predictedActors().map((actor) => {
      const { error, since = -Infinity } = this.errors.get(actor.id) ?? {};
      const passed = Math.max((moment - since) / (this.options.ease ?? 0.25), 0);
      if (error?.fits(actor) && passed < 1)
        return error.addTo(actor, 1 - passed * passed * (3 - 2 * passed));
      this.errors.delete(actor.id);
      return actor;
    });
  }

  private async poll(): Promise<void> {
    if (!this.client.isConnected || this.checks.waiting > PATIENCE * CHECKS_PER_SECOND) return;
    try {
      this.advance(now());
      await this.check();
      this.checks.hasFailed = false;
    } catch (error) {
      if (error instanceof ConnectionError || this.checks.hasFailed) return;
      this.checks.hasFailed = true;
      this.emit("error", asError(error));
    }
  }

  private async check(): Promise<void> {
    const [sent, number] = [now(), ++this.checks.sent];
    const expected = this.predictor.checksums(Math.ceil(EXPECTED_SPAN * this.tickRate) + 1);
    const params = { world: this.events.world, actors: [...this.options.actors], expected };
    this.checks.waiting++;
    const check = await this.client
      .call("prediction.check", params)
      .finally(() => this.checks.waiting--);
    if (this.events.isClosed || number < this.checks.answered) return;
    this.checks.answered = number;
    if (check.paused) this.clock.pause(check.tick);
    else this.clock.measure(sent, check.tick);
    if (check.script !== this.scriptHash) await this.reload();
    else if (!this.isOvertaken(check)) this.reconcile(check);
  }

  /** Whether the server lacked an input that it will yet go back for. */
  private isOvertaken({ tick, paused }: Check): boolean {
    const late = [...this.inputs].find((input) => input.tick <= tick && !input.isAnswered);
    // Inputs may take a slower way than checks do.
    if (late && !paused) this.clock.measure(late.sent, tick);
    this.checks.overtaken = late ? (this.checks.overtaken + 1) % (PATIENCE * CHECKS_PER_SECOND) : 0;
    return this.checks.overtaken > 0;
  }

  private reconcile(check: Check): void {
    const { tick, checksum } = check;
    const hasGoneBack = tick < this.serverTick;
    if (hasGoneBack) this.ledger.forgetConfirmedAfter(tick);
    const moment = now();
    if (this.serverTick >= 0 && tick <= this.serverTick + PATIENCE * this.tickRate)
      this.predictor.advanceTo(tick);
    const [before, kept] = [this.predictor.tick, this.predictor.stateAt(tick)];
    const agrees = kept && checksumOf(kept) === checksum;
    const state = agrees ? kept : check.state && fromBase64(check.state);
    // What it expected has been corrected since, so the next check tells more.
    if (!state) return;
    [this.serverTick, this.led] = [tick, check.led ?? []];
    for (const input of this.inputs)
      if (input.tick <= tick || hasGoneBack) this.inputs.delete(input);
    if (!agrees || this.readClock(moment) < before) this.restart(state, tick, moment);
    this.predictor.forgetBefore(tick);
    this.ledger.settle(this.tick, tick);
    if (kept && !agrees) this.emit("corrected", { tick, ticks: this.tick - tick });
  }

  private restart(state: Uint8Array, tick: number, moment: number): void {
    const hasStarted = this.predictor.actors.length > 0;
    if (hasStarted) this.advance(moment);
    const shown = hasStarted ? this.shownActors(moment) : [];
    this.predictor.restart(state, tick);
    this.ledger.rewind(tick);
    this.advance(moment);
    this.errors.clear();
    for (const actor of this.predictedActors()) {
      const was = shown.find(({ id }) => id === actor.id);
      if (was?.teleports === actor.teleports)
        this.errors.set(actor.id, { error: new PoseError(was, actor), since: moment });
    }
  }

  private async reload(): Promise<void> {
    if (now() < this.reloadAt) return;
    this.reloadAt = Infinity;
    try {
      const { simulation, hash } = await this.script.load();
      await this.swap(simulation, hash);
    } finally {
      this.reloadAt = now() + RETRY_SECONDS;
    }
  }

  /** The old version goes on until the new one has a state to start from. */
  private async swap(simulation: Simulation, hash: string): Promise<void> {
    const params = { world: this.events.world, actors: [...this.options.actors] };
    const { state, tick, script } = await this.client.call("prediction.check", params);
    if (script !== hash || this.events.isClosed) return;
    const predictor = this.predictorOf(simulation);
    predictor.restart(fromBase64(state!), tick);
    [this.predictor, this.scriptHash, this.serverTick] = [predictor, hash, tick];
    this.errors.clear();
    this.ledger.rewind(tick);
    this.advance(now());
    this.emit("reloaded");
  }
}
