// On a byte stream, a message is a line of JSON, or a zero byte, a length and a payload.
import type { Message } from "../link.js";

export const MAX_MESSAGE = 256 << 20;
const PREFIX_SIZE = 5;

export function frameMessage(message: Message): Message {
  if (typeof message === "string") return message + "\n";
  const prefix = Buffer.alloc(PREFIX_SIZE);
  prefix.writeUInt32LE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/** Cuts a stream into messages. The chunks of a long one are joined only once it is whole. */
export class Splitter {
  private chunks: Buffer[] = [];
  private size = 0;
  /** The size at which it is worth looking again, or "line" while a newline is missing. */
  private awaited: number | "line" = 0;

  constructor(private readonly deliver: (message: Message) => void) {}

  /** False if the stream holds a message that is too long. */
  add(chunk: Buffer): boolean {
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.awaited === "line" ? chunk.includes("\n") : this.size >= this.awaited) {
      let rest: Buffer = Buffer.concat(this.chunks);
      for (let taken; (taken = this.take(rest));) rest = rest.subarray(taken);
      this.chunks = [rest];
      this.size = rest.length;
    }
    return (this.awaited === "line" ? this.size : this.awaited) <= MAX_MESSAGE;
  }

  /** Delivers the first message and returns its size, or returns 0. */
  private take(bytes: Buffer): number {
    if (bytes.length && bytes[0] !== 0) {
      const end = bytes.indexOf("\n");
      this.awaited = "line";
      if (end > 0) this.deliver(bytes.toString("utf8", 0, end));
      return end + 1;
    }
    this.awaited = bytes.length < PREFIX_SIZE ? 0 : PREFIX_SIZE + bytes.readUInt32LE(1);
    if (!this.awaited || bytes.length < this.awaited) return 0;
    this.deliver(bytes.subarray(PREFIX_SIZE, this.awaited));
    return this.awaited;
  }
}
