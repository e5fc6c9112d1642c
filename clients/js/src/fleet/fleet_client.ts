import { asError, RpcError } from "../errors.js";
import type { Message } from "../link.js";
import { WATCHING_METHODS } from "../protocol.js";
import { Reassembler, newInbox, numberIn, parseJson, textOf, worldKeyOf } from "./nats.js";
import type { NatsConnection, NatsMessage } from "./nats.js";

const REPLY_MILLISECONDS = 60000;
const MOVE_MILLISECONDS = 30000;
const FULL_MILLISECONDS = 1000;
const OUTAGE_MILLISECONDS = 5000;
/** For which a daemon may be missing from a cluster. */
const RECONNECT_MILLISECONDS = 2000;
const RETRY_MILLISECONDS = 25;
const FIRST_COPY_MILLISECONDS = 500;
const MAX_COPY_MILLISECONDS = 2000;
const RETRIES_PER_QUERY = 20;
const MAX_TERMS = 10000;
const NO_RESPONDERS = 503;
const INVALID_PARAMS = -32602;
export const WRONG_STATE = -32001;

const QUERIES = ["hello", "world.list", "world.locate"];

export interface Route {
  subject: string;
  /** Absent if any daemon will do. */
  world?: string;
  /** It changes nothing. */
  repeatable?: boolean;
}

/** With the whole body as its data. */
export type Reply = NatsMessage;

/** "undelivered" is known not to have run. */
type Answer = Reply | "undelivered";

/** A request that awaits its reply. */
interface Waiting {
  sendCopy(): void;
  giveUp(why: string): void;
}

/** Thrown when a request that may have run finds that its world is no more. */
export class WorldGone extends RpcError {}

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
const inDoubt = (why: string) => `${why}, so the request may or may not have run`;

/** Requests to a fleet. Failures are thrown as RpcErrors. */
export class FleetClient {
  private readonly waiting = new Set<Waiting>();
  private readonly turns = new Map<string, Promise<unknown>>();
  /** Of each world's daemon, as last heard. */
  private readonly terms = new Map<string, number>();
  private readonly id = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
  private lastNumber = 0;
  private isConnected = true;
  private outage?: ReturnType<typeof setTimeout>;

  constructor(
    readonly nats: NatsConnection,
    readonly fleet: string,
  ) {}

  subject(kind: string, world: string): string {
    return `${this.fleet}.${kind}.${worldKeyOf(world)}`;
  }

  route(methods: readonly string[], world: string): Route {
    if (methods[0] === "world.create") return { subject: `${this.fleet}.create` };
    if (QUERIES.includes(methods[0])) return { subject: `${this.fleet}.fleet`, repeatable: true };
    // What a watcher may call goes to a watcher's subject, whoever calls it.
    const role = methods.every((each) => WATCHING_METHODS.has(each)) ? "watch" : "control";
    return { subject: this.subject(role, world), world, repeatable: role === "watch" };
  }

  /** A world's requests go one at a time, so that one that is sent again keeps its place. */
  enqueue<Result>(world: string, task: () => Promise<Result>): Promise<Result> {
    const result = (this.turns.get(world) ?? Promise.resolve()).then(task);
    const forget = () => this.turns.get(world) === turn && this.turns.delete(world);
    const turn: Promise<unknown> = result.then(forget, forget);
    this.turns.set(world, turn);
    return result;
  }

  /** While a world is between daemons, NATS says that nobody got the request, and it goes again. */
  async call(route: Route, request: Message): Promise<Reply> {
    const isOrder = route.world === undefined && !route.repeatable;
    const number = ++this.lastNumber;
    for (let tries = 0, deadline = Infinity; Date.now() < deadline; tries++) {
      const term = this.termOf(route);
      const answer = await this.ask(route, request, number);
      if (answer !== "undelivered") return answer;
      const patience = isOrder ? FULL_MILLISECONDS + this.reconnectTime() : MOVE_MILLISECONDS;
      deadline = Math.min(deadline, Date.now() + patience);
      if (term !== this.termOf(route)) continue;
      if (tries % RETRIES_PER_QUERY === 0) await this.checkWorld(route.world);
      await pause();
    }
    if (isOrder) throw new RpcError("every daemon of the fleet is full", WRONG_STATE);
    throw new RpcError(`not run: no daemon has taken up ${route.subject}`, WRONG_STATE);
  }

  /** Requests outlast the move to another server, but not an outage of them all. */
  setConnected(isConnected: boolean): void {
    this.isConnected = isConnected;
    if (isConnected) this.endOutage();
    for (const each of this.waiting) each.sendCopy();
  }

  /** Fails those that await a reply, or only those on subjects that `why` quotes. */
  abandon(why: string): void {
    this.endOutage();
    for (const each of [...this.waiting]) each.giveUp(why);
  }

  private endOutage(): void {
    clearTimeout(this.outage);
    this.outage = undefined;
  }

  private reconnectTime(): number {
    return this.nats.info?.cluster ? RECONNECT_MILLISECONDS : 0;
  }

  private termOf({ subject }: Route): number {
    return this.terms.get(subject) ?? 0;
  }

  /** Throws if retrying is pointless: the fleet has no daemon, or no such world. */
  private async checkWorld(world?: string): Promise<void> {
    const method = world === undefined ? "hello" : "world.locate";
    const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { world } });
    const deadline = Date.now() + this.reconnectTime();
    let answer;
    while ((answer = await this.ask(this.route([method], ""), request)) === "undelivered") {
      if (Date.now() >= deadline) {
        throw new RpcError(`the fleet '${this.fleet}' has no daemon`, WRONG_STATE);
      }
      await pause();
    }
    const error = parseJson<{ error?: RpcError }>(textOf(answer.data))?.error;
    if (error?.code === INVALID_PARAMS) throw new RpcError(error.message, error.code);
  }

  /**
   * A request or its reply is lost if a server fails, so copies are sent until one is answered. The
   * tag in the reply subject makes it run once, and only on a daemon of that term.
   */
  private async ask(route: Route, request: Message, number = 0): Promise<Answer> {
    const { subject, world, repeatable } = route;
    const [term, reassembler] = [this.termOf(route), new Reassembler()];
    const reply = newInbox() + (repeatable ? "" : `.once.${this.id}.${number}.${term}`);
    // Each copy of world.create may load the script on another daemon.
    let interval = repeatable || world ? FIRST_COPY_MILLISECONDS : MAX_COPY_MILLISECONDS;
    let copies = 0;
    let copyTimer: ReturnType<typeof setTimeout> | undefined;
    const cleanUps = [() => clearTimeout(copyTimer)];
    try {
      return await new Promise<Answer>((resolve, reject) => {
        const fail = (why: string) => reject(new RpcError(why, WRONG_STATE));
        const giveUp = (why: string) => {
          if (!why.includes("Permissions Violation")) fail(inDoubt(why));
          else if (why.includes(`"${subject}"`)) fail(why);
        };
        const sendCopy = () => {
          clearTimeout(copyTimer);
          if (!this.isConnected) {
            const abandon = () => this.abandon("lost the connection to NATS");
            this.outage ??= setTimeout(abandon, OUTAGE_MILLISECONDS);
            return;
          }
          try {
            this.nats.publish(subject, request, { reply });
          } catch (error) {
            return fail(asError(error).message);
          }
          copies++;
          copyTimer = setTimeout(sendCopy, interval);
          interval = Math.min(2 * interval, MAX_COPY_MILLISECONDS);
        };
        // One copy has come back: from a daemon of another term, or with 0 from nobody.
        const takeRefusal = (otherTerm: number) => {
          if (this.terms.size >= MAX_TERMS) this.terms.clear();
          if (otherTerm) this.terms.set(subject, otherTerm);
          const mayHaveRun = --copies > 0 && !repeatable && (term || !world);
          if (!mayHaveRun) return resolve("undelivered");
          if (otherTerm) return fail(inDoubt("the world's daemon was lost"));
          this.checkWorld(world).catch(({ message, code }: RpcError) => {
            const Kind = code === INVALID_PARAMS ? WorldGone : RpcError;
            reject(new Kind(`${message}; the request may or may not have run`, WRONG_STATE));
          });
        };
        const callback = (error: Error | null, message: NatsMessage) => {
          if (error) return fail(error.message);
          const [data, { headers }] = [reassembler.add(message), message];
          if (data?.length && headers?.code !== NO_RESPONDERS) resolve({ data, headers });
          else if (data) takeRefusal(numberIn(message, "Animd-Term"));
        };
        const [waiting, replies] = [{ sendCopy, giveUp }, this.nats.subscribe(reply, { callback })];
        const timer = setTimeout(() => giveUp("no reply came in time"), REPLY_MILLISECONDS);
        this.waiting.add(waiting);
        cleanUps.push(() => {
          this.waiting.delete(waiting);
          clearTimeout(timer);
          replies.unsubscribe();
        });
        sendCopy();
      });
    } finally {
      for (const cleanUp of cleanUps) cleanUp();
    }
  }

  /** The first stored batch of a world's events after that one, if there is any. */
  async nextEvents(world: string, last: number): Promise<Reply | undefined> {
    const subject = `$JS.API.DIRECT.GET.${this.fleet}-events`;
    const query = { seq: last + 1, next_by_subj: this.subject("store.events", world) };
    const answer = await this.ask({ subject, repeatable: true }, JSON.stringify(query));
    return answer === "undelivered" ? undefined : answer;
  }
}
