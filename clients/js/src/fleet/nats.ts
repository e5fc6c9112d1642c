// As much of the official NATS packages as this one uses, so that its types do not need theirs.

export interface NatsMessage {
  data: Uint8Array;
  headers?: { code: number; get(name: string): string };
}

/** A connection from @nats-io/transport-node, or from `wsconnect` of @nats-io/nats-core. */
export interface NatsConnection {
  info?: { cluster?: string };
  publish(subject: string, payload: Uint8Array | string, options: { reply: string }): void;
  subscribe(
    subject: string,
    options: { callback(error: Error | null, message: NatsMessage): void },
  ): { unsubscribe(): void };
  status(): AsyncIterable<{ type: string; error?: Error }>;
  closed(): Promise<unknown>;
  close(): Promise<void>;
}

export interface FleetAddress {
  servers: string[];
  secure: boolean;
  name: string;
}

export function isFleetAddress(address: string): boolean {
  return /^(nats|tls):\/\//.test(address);
}

export function parseFleetAddress(address: string): FleetAddress {
  const match = /^([^/@]+)(?:\/([\w-]*))?$/.exec(address.replace(/(nats|tls):\/\//g, ""));
  if (!match) {
    throw new TypeError("a NATS address is nats://HOST:PORT[/FLEET], with credentials in `nats`");
  }
  const secure = address.includes("tls://");
  return { servers: match[1].split(","), secure, name: match[2] || "animd" };
}

/** A world's name as one token of a subject. */
export function worldKeyOf(world: string): string {
  const escape = (byte: number) => "=" + byte.toString(16).toUpperCase().padStart(2, "0");
  const encode = (run: string) => Array.from(new TextEncoder().encode(run), escape).join("");
  return world.replace(/[^\w-]+/g, encode);
}

export function newInbox(): string {
  const random = () => Math.random().toString(36).slice(2);
  return `_INBOX.${random()}${random()}`;
}

/** A header's value, or 0. */
export function numberIn(message: NatsMessage, header: string): number {
  return Number(message.headers?.get(header) ?? 0);
}

export function textOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** Undefined if it is not JSON. */
export function parseJson<Shape>(text: string): Shape | undefined {
  try {
    return JSON.parse(text) as Shape;
  } catch {
    return undefined;
  }
}

/** Joins the parts of long messages, and drops one that lacks a part. */
export class Reassembler {
  private parts: Uint8Array[] = [];

  /** Returns a copy of the whole, once there is one. */
  add(message: NatsMessage): Uint8Array | undefined {
    const [number, count] = (message.headers?.get("Animd-Part") || "1/1").split("/").map(Number);
    if (number !== this.parts.length + 1) this.parts = [];
    if (number === this.parts.length + 1) this.parts.push(message.data);
    if (!this.parts.length || this.parts.length !== count) return undefined;
    const whole = new Uint8Array(this.parts.reduce((size, part) => size + part.length, 0));
    this.parts.splice(0).reduce((at, part) => (whole.set(part, at), at + part.length), 0);
    return whole;
  }
}
