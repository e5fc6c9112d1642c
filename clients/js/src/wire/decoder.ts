import type { Frame } from "../frame.js";
import { ByteReader, check } from "./bytes.js";
import { Heads } from "./hair.js";
import { Roster } from "./roster.js";

type Header = Pick<Frame, "isKey" | "subscription" | "epoch" | "sequence" | "tick">;
type World = Pick<Frame, "world" | "tickRate" | "interval">;

interface Stream {
  header: Header;
  world: World;
  encoding: number;
  isMixed: boolean;
  roster: Roster | Heads;
}

export const FRAME_TYPE = 1;
const [PACKED, HAIR] = [1, 2];
const [KEY, MIXED_RATES] = [1, 4];

function readEncoding(reader: ByteReader): number {
  check(reader.u8() === FRAME_TYPE, "the message is not a frame");
  check(reader.u8() === 1, "the frame is of an unknown version");
  const encoding = reader.u8();
  check(encoding <= HAIR, "the frame has an unknown encoding");
  return encoding;
}

function readHeader(reader: ByteReader, flags: number): Header {
  check((flags & ~(KEY | MIXED_RATES)) === 0, "the frame has unknown flags");
  const [subscription, epoch, sequence] = [reader.u32(), reader.u32(), reader.u32()];
  const tick = reader.u32() + reader.u32() * 2 ** 32;
  check(Number.isSafeInteger(tick), "the tick is too large");
  return { isKey: (flags & KEY) !== 0, subscription, epoch, sequence, tick };
}

function readWorld(reader: ByteReader): World {
  const world = { world: reader.text(), tickRate: reader.f64(), interval: reader.u32() };
  check(world.tickRate > 0 && world.tickRate < Infinity, "the tick rate is not above 0 and finite");
  check(world.interval > 0, "the interval is 0");
  return world;
}

function continued(
  stream: Stream | undefined,
  header: Header,
  encoding: number,
  isMixed: boolean,
): Stream {
  check(
    stream?.encoding === encoding &&
      stream.isMixed === isMixed &&
      header.subscription === stream.header.subscription &&
      header.epoch === stream.header.epoch &&
      header.sequence === (stream.header.sequence + 1) >>> 0,
    "the frame is out of sequence",
  );
  return { ...stream, header };
}

function rosterFor(encoding: number): Roster | Heads {
  return encoding === HAIR ? new Heads() : new Roster(encoding === PACKED);
}

function readBody(
  reader: ByteReader,
  { roster, header, world, isMixed }: Stream,
): Pick<Frame, "actors" | "hair"> {
  if (roster instanceof Heads) return { actors: [], hair: roster.read(reader) };
  roster.readChanges(reader);
  return {
    actors: roster.readActors(
      reader,
      isMixed ? { tick: header.tick, interval: world.interval } : undefined,
    ),
  };
}

/** The subscription that a binary message is for, if it is long enough to say. */
export function subscriptionOf(message: Uint8Array): number | undefined {
  return message.length < 8 ? undefined : new ByteReader(message.subarray(4)).u32();
}

/** What `acknowledge` takes. Undefined if it is too short to have that. */
export function idOf(message: Uint8Array): { subscription: number; sequence: number } | undefined {
  if (message.length < 16) return undefined;
  const at = (offset: number) => new ByteReader(message.subarray(offset)).u32();
  return { subscription: at(4), sequence: at(12) };
}

/** Decodes the raw, packed or hair frames of one subscription. */
export class Decoder {
  private stream?: Stream;

  /**
   * Takes one binary message, without its transport's framing.
   * @throws DecodeError, after which only a key frame will decode.
   */
  decode(message: Uint8Array): Frame {
    const previous = this.stream;
    this.stream = undefined;
    const reader = new ByteReader(message);
    const encoding = readEncoding(reader);
    const flags = reader.u8();
    const header = readHeader(reader, flags);
    const isMixed = (flags & MIXED_RATES) !== 0;
    check(!isMixed || encoding !== HAIR, "a frame of hair has mixed rates");
    const stream = header.isKey
      ? { header, world: readWorld(reader), encoding, isMixed, roster: rosterFor(encoding) }
      : continued(previous, header, encoding, isMixed);
    const body = readBody(reader, stream);
    check(reader.left === 0, "bytes follow the last record");
    this.stream = stream;
    const time = header.tick / stream.world.tickRate;
    return { ...stream.world, ...header, time, size: message.length, ...body };
  }
}
