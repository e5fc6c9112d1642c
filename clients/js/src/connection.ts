import { dial } from "#dial";
import { ConnectionError, RpcError } from "./errors.js";
import { FleetLink } from "./fleet/link.js";
import { isFleetAddress } from "./fleet/nats.js";
import type { Link, LinkListener, Message } from "./link.js";

export type Notice = Record<string, unknown>;
export type Request = readonly [method: string, params?: object];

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
  resolve(result: unknown): void;
  reject(error: Error): void;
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
  private readonly link: Link;
  private readonly waiters = new Map<number, Waiter>();
  private lastId = 0;
  private ending?: ConnectionError;
  /** What has arrived during `holdUntil`. */
  private held?: (() => void)[];

  constructor(
    private readonly address: string,
    private readonly listener: ConnectionListener,
    nats?: object,
  ) {
    const heard: LinkListener = {
      opened: () => this.settle({ id: 0 }),
      received: (message) => this.inTurn(() => this.receive(message)),
      closed: (reason) => this.inTurn(() => this.close(reason)),
    };
    this.link = isFleetAddress(address)
      ? new FleetLink(address, heard, nats)
      : dial(address, heard);
    this.opened = this.replyTo(0);
  }

  /** `replied` runs before any later message is handled, which a promise cannot offer. */
  call(request: Request, replied?: (result: unknown) => void): Promise<unknown> {
    return this.exchange((id) => JSON.stringify(envelope(request, id)), replied);
  }

  batch(requests: readonly Request[]): Promise<unknown[]> {
    if (this.ending) return Promise.reject(this.ending);
    const envelopes = requests.map((request) => envelope(request, this.nextId()));
    if (envelopes.length) this.link.send(JSON.stringify(envelopes));
    return Promise.all(envelopes.map(({ id }) => this.replyTo(id)));
  }

  exchange(write: (id: number) => Message, replied?: (result: unknown) => void): Promise<unknown> {
    if (this.ending) return Promise.reject(this.ending);
    const id = this.nextId();
    this.link.send(write(id));
    return this.replyTo(id, replied);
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
    this.ending = new ConnectionError(`${this.address}: ${reason}`);
    this.link.close();
    for (const waiter of this.waiters.values()) waiter.reject(this.ending);
    this.waiters.clear();
    this.listener.closed(this.ending);
  }

  /** A bulk message has 32 bits for it, and 0 is taken. */
  private nextId(): number {
    return (this.lastId = (this.lastId % 0xffffffff) + 1);
  }

  private inTurn(task: () => void): void {
    if (this.held) this.held.push(task);
    else if (!this.ending) task();
  }

  private replyTo(id: number, replied?: (result: unknown) => void): Promise<unknown> {
    return new Promise((fulfil, reject) => {
      const resolve = (result: unknown) => {
        replied?.(result);
        fulfil(result);
      };
      this.waiters.set(id, { resolve, reject });
    });
  }

  private receive(message: Message): void {
    if (typeof message !== "string") return this.listener.binary(message);
    const items = parse(message);
    if (!items) return this.close("it sent something other than JSON-RPC");
    for (const item of items) {
      if (item.method) this.listener.notified(item.method, item.params ?? {});
      else this.settle(item);
    }
  }

  private settle({ id, result, error }: Incoming): void {
    const waiter = this.waiters.get(id ?? -1);
    this.waiters.delete(id ?? -1);
    if (!error) waiter?.resolve(result ?? {});
    else if (waiter) waiter.reject(new RpcError(error.message, error.code));
    else this.listener.refused(new RpcError(error.message, error.code));
  }
}

function envelope([method, params = {}]: Request, id: number) {
  return { jsonrpc: "2.0", id, method, params };
}
