import type { Connection } from "./connection.js";
import { DecodeError } from "./errors.js";
import type { Result } from "./methods.js";

interface Wanted {
  world: string;
  character: string;
  hash: string;
}

async function download(connection: Connection, wanted: Wanted): Promise<Uint8Array> {
  let bytes: Uint8Array | undefined;
  for (let offset = 0; !bytes || offset < bytes.length;) {
    const reply = await connection.call(["character.compiled", { ...wanted, offset }]);
    const { size, data } = reply as Result<"character.compiled">;
    const piece = atob(data);
    if (!piece) throw new DecodeError("a piece of a compiled character is empty");
    bytes ??= new Uint8Array(size);
    for (let i = 0; i < piece.length; i++) bytes[offset++] = piece.charCodeAt(i);
  }
  return bytes;
}

/** The compiled characters that a client has fetched, by hash. */
export class Characters {
  private readonly known = new Map<string, Wanted & { bytes: Promise<Uint8Array> }>();

  /** A new version takes the place of the old, so that reloads do not add up. */
  fetch(connection: Connection, wanted: Wanted): Promise<Uint8Array> {
    const found = this.known.get(wanted.hash);
    if (found) return found.bytes;
    for (const { world, character, hash } of this.known.values()) {
      if (world === wanted.world && character === wanted.character) this.forget(hash);
    }
    const bytes = download(connection, wanted);
    this.known.set(wanted.hash, { ...wanted, bytes });
    return bytes;
  }

  forget(hash: string): void {
    this.known.delete(hash);
  }
}
