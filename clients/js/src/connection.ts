import { openLink } from "#connect";
import { ConnectionError, RpcError } from "./errors.js";
import { FleetLink } from "./fleet/link.js";
import { isFleetAddress } from "./fleet/nats.js";
import type { Link, LinkListener, Message } from "./link.js";
import { isWebAddress } from "./websocket.js";
import { FRAME_TYPE, idOf } from "./wire/decoder.js";

export type Notice = Record<string, unknown>;
export type Request = readonly [method: string, params?: object, members?: object];

export interface ConnectionListener {
  binary(message: Uint8Array): void;
  notified(method: string, params: Notice): void;
  /** Of a failure that the daemon could not pin on a request. */
  refused(error: RpcError): void;
  closed(error: ConnectionError): void;
}

interface Incoming {
  id?: number | null;
  method?: string;
  params?: Notice;
  result?: unknown;
  error?: { code: number; message: string };
}

interface Waiter {
  /** The id of the first request in its message. */
  message: number;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** The id that stands for the opening of the link. */
const OPENING = 0;

function adviceFor(address: string): string {
  if (isFleetAddress(address)) return "is nats-server running there?";
  if (!isWebAddress(address)) return "is 'animd serve' running there?";
  return "does 'animd serve' listen there with http://, and allow this origin?";
}

function whyNotJson(text: string): string {
  if (!text.startsWith("HTTP/")) return "it sent something other than JSON-RPC";
  return "that port speaks HTTP; write http:// in place of tcp://";
}

function parse(text: string): Incoming[] | undefined {
  try {
    const items = [JSON.parse(text) as unknown].flat();
    return items.every((item) => typeof item === "object" && item)
      ? (items as Incoming[])
      : undefined;
  } catch {
    return undefined;
  }
}

/** JSON-RPC on one link, from its opening to its end. */
export class Connection {
  readonly opened: Promise<unknown>;
  /** Seconds that frames take to arrive, as the daemon last said. */
  lag = 0;
  private readonly link: Link;
  private readonly waiters = new Map<number, Waiter>();
  private lastId = 0;
  /** Once the daemon has shown that it takes that. */
  private acknowledges = false;
  /** The newest frame, until it has been acknowledged. */
  private unacknowledged?: object;
  private ending?: ConnectionError;
  /** What has arrived during `holdUntil`. */
  private held?: (() => void)[];

  constructor(
    private readonly address: string,
    private readonly listener: ConnectionListener,
    nats?: object,
  ) {
    const heard: LinkListener = {
      opened: () => this.settle({ id: OPENING }),
      received: (message) => {
        if (typeof message !== "string") this.acknowledgeSoon(message);
        this.inTurn(() => this.receive(message));
      },
      closed: (reason) => this.inTurn(() => this.close(reason)),
    };
    this.link = isFleetAddress(address)
      ? new FleetLink(address, heard, nats)
      : openLink(address, heard);
    this.opened = this.replyTo(OPENING);
  }

  /** `replied` runs before any later message is handled, which a promise cannot offer. */
  call(request: Request, replied?: (result: unknown) => void): Promise<unknown> {
    return this.exchange((id) => JSON.stringify(envelope(request, id)), replied);
  }

  batch(requests: readonly Request[]): Promise<unknown>[] {
    if (this.ending) throw this.ending;
    if (requests.some((request) => !Array.isArray(request))) {
      throw new TypeError('a batch is a list of pairs, as in [["world.step", {}]]');
    }
    const envelopes = requests.map((request) => envelope(request, this.nextId()));
    if (envelopes.length) this.link.send(JSON.stringify(envelopes));
    return envelopes.map(({ id }) => this.replyTo(id, envelopes[0].id));
  }

  exchange(write: (id: number) => Message, replied?: (result: unknown) => void): Promise<unknown> {
    if (this.ending) return Promise.reject(this.ending);
    const id = this.nextId();
    this.link.send(write(id));
    return this.replyTo(id, id, replied);
  }

  /** Lets code that awaits a reply run, and then `task`, before any later message is handled. */
  holdUntil(task: () => void): void {
    const held = (this.held = [task]);
    setTimeout(() => {
      this.held = undefined;
      for (const each of held) this.inTurn(each);
    });
  }

  close(reason: string): void {
    if (this.ending) return;
    this.ending = new ConnectionError(
      this.waiters.has(OPENING)
        ? `cannot connect to ${this.address}: ${reason}; ${adviceFor(this.address)}`
        : `lost the connection to ${this.address}: ${reason}`,
    );
    this.link.close();
    for (const waiter of this.waiters.values()) waiter.reject(this.ending);
    this.waiters.clear();
    this.listener.closed(this.ending);
  }

  private acknowledge(params: object): void {
    if (this.ending) return;
    this.link.send(JSON.stringify({ jsonrpc: "2.0", method: "acknowledge", params }));
  }

  /** Of frames that arrive together, the last stands for all. */
  private acknowledgeSoon(message: Uint8Array): void {
    const id = message[0] === FRAME_TYPE && idOf(message);
    if (!id) return;
    this.unacknowledged = id;
    queueMicrotask(() => {
      if (this.unacknowledged !== id) return;
      this.unacknowledged = undefined;
      if (this.acknowledges) this.acknowledge(id);
    });
  }

  private takeLag({ seconds }: Notice): void {
    if (typeof seconds === "number") this.lag = seconds;
    this.acknowledges = true;
    this.acknowledge({});
  }

  /** A bulk message has 32 bits for it, and 0 is taken. */
  private nextId(): number {
    return (this.lastId = (this.lastId % 0xffffffff) + 1);
  }

  private inTurn(task: () => void): void {
    if (this.held) this.held.push(task);
    else if (!this.ending) task();
  }

  private replyTo(id: number, message = id, replied?: (result: unknown) => void): Promise<unknown> {
    return new Promise((fulfil, reject) => {
      const resolve = (result: unknown) => {
        replied?.(result);
        fulfil(result);
      };
      this.waiters.set(id, { message, resolve, reject });
    });
  }

  private receive(message: Message): void {
    if (typeof message !== "string") return this.listener.binary(message);
    const items = parse(message);
    if (!items) return this.close(whyNotJson(message));
    for (const item of items) {
      if (item.method === "link.lag") this.takeLag(item.params ?? {});
      else if (item.method) this.listener.notified(item.method, item.params ?? {});
      else this.settle(item);
    }
  }

  private settle({ id, result, error }: Incoming): void {
    const waiter = this.waiters.get(id ?? -1);
    this.waiters.delete(id ?? -1);
    if (!error) waiter?.resolve(result ?? {});
    else if (waiter) waiter.reject(new RpcError(error.message, error.code));
    else this.refuseOldest(new RpcError(error.message, error.code));
  }

  /** An error has no id if the daemon could not take the message. Only a socket answers in order. */
  private refuseOldest(error: RpcError): void {
    const [oldest] = this.waiters.values();
    if (!oldest || isFleetAddress(this.address)) return this.listener.refused(error);
    for (const [id, waiter] of this.waiters) {
      if (waiter.message !== oldest.message) break;
      this.waiters.delete(id);
      waiter.reject(error);
    }
  }
}

function envelope([method, params = {}, members]: Request, id: number) {
  return { jsonrpc: "2.0", id, method, params, ...members };
}
