import { RpcError } from "../errors.js";
import type { Message } from "../link.js";
import { WATCHING_METHODS } from "../protocol.js";
import { Reassembler, newInbox, parseJson, textOf, worldKeyOf } from "./nats.js";
import type { NatsConnection, NatsMessage } from "./nats.js";

const REPLY_MILLISECONDS = 60000;
const QUERY_MILLISECONDS = 2000;
const MOVE_MILLISECONDS = 15000;
const FULL_MILLISECONDS = 1000;
const RECOVERY_WATCH_MILLISECONDS = 100;
const RETRY_MILLISECONDS = 25;
const RETRIES_PER_QUERY = 20;
const NO_RESPONDERS = 503;
const INVALID_PARAMS = -32602;
export const WRONG_STATE = -32001;

const QUERIES = ["hello", "world.list", "world.locate"];

export interface Route {
  subject: string;
  /** Absent if any daemon will do. */
  world?: string;
  /** A query, which a frozen daemon must not delay. */
  repeatable?: boolean;
}

/** With the whole body as its data. */
export type Reply = NatsMessage;

/** "undelivered" is known not to have run. */
type Answer = Reply | "undelivered" | "unanswered";

/** Requests to a fleet. Failures are thrown as RpcErrors. */
export class FleetClient {
  private readonly waiting = new Set<(why: string) => void>();
  private readonly turns = new Map<string, Promise<unknown>>();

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
    return { subject: this.subject(role, world), world };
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
    const deadline = Date.now() + (isOrder ? FULL_MILLISECONDS : MOVE_MILLISECONDS);
    for (let tries = 0; Date.now() < deadline; tries++) {
      const answer = await this.ask(route, request);
      if (typeof answer !== "string") return answer;
      if (tries % RETRIES_PER_QUERY === 0) await this.checkWorld(route.world);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
    if (isOrder) throw new RpcError("every daemon of the fleet is full", WRONG_STATE);
    throw new RpcError(`not run: no daemon has taken up ${route.subject}`, WRONG_STATE);
  }

  /** Fails those that await a reply, or only those on subjects that `why` quotes. */
  abandon(why: string): void {
    for (const giveUp of [...this.waiting]) giveUp(why);
  }

  /** Throws if retrying is pointless: the fleet has no daemon, or no such world. */
  private async checkWorld(world?: string): Promise<void> {
    const method = world === undefined ? "hello" : "world.locate";
    const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { world } });
    const answer = await this.ask(this.route([method], ""), request);
    if (answer === "undelivered") {
      throw new RpcError(`the fleet '${this.fleet}' has no daemon`, WRONG_STATE);
    }
    if (answer === "unanswered") return;
    const error = parseJson<{ error?: RpcError }>(textOf(answer.data))?.error;
    if (error?.code === INVALID_PARAMS) throw new RpcError(error.message, error.code);
  }

  /** A daemon that has died or frozen never answers, but the world's next owner announces it. */
  private onRecovery(world: string, recovered: () => void) {
    return this.nats.subscribe(this.subject("events", world), {
      callback(error, message) {
        const pattern = /"method":"world\.moved".*"exact":false}}$/m;
        if (!error && pattern.test(textOf(message.data))) recovered();
      },
    });
  }

  private async ask({ subject, world, repeatable }: Route, request: Message): Promise<Answer> {
    const cleanUps: (() => void)[] = [];
    const after = (milliseconds: number, task: () => void) => {
      const timer = setTimeout(task, milliseconds);
      cleanUps.push(() => clearTimeout(timer));
    };
    const keep = (each: { unsubscribe(): void }) => cleanUps.push(() => each.unsubscribe());
    try {
      return await new Promise<Answer>((resolve, reject) => {
        const fail = (why: string) => reject(new RpcError(why, WRONG_STATE));
        const doubt = (why: string) => fail(`${why}, so the request may or may not have run`);
        const giveUp = (why: string) => {
          if (!why.includes("Permissions Violation")) doubt(why);
          else if (why.includes(`"${subject}"`)) fail(why);
        };
        this.waiting.add(giveUp);
        cleanUps.push(() => this.waiting.delete(giveUp));
        const [reply, reassembler] = [newInbox(), new Reassembler()];
        const callback = (error: Error | null, message: NatsMessage) => {
          if (error) return fail(error.message);
          const [data, { headers }] = [reassembler.add(message), message];
          if (data?.length && headers?.code !== NO_RESPONDERS) resolve({ data, headers });
          else if (data) resolve("undelivered");
        };
        keep(this.nats.subscribe(reply, { callback }));
        this.nats.publish(subject, request, { reply });
        if (repeatable) after(QUERY_MILLISECONDS, () => resolve("unanswered"));
        else after(REPLY_MILLISECONDS, () => doubt("no reply came in time"));
        if (world === undefined) return;
        const lost = () => doubt("the world's daemon was lost, and it goes on from its last save");
        after(RECOVERY_WATCH_MILLISECONDS, () => keep(this.onRecovery(world, lost)));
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
    return typeof answer === "string" ? undefined : answer;
  }
}
