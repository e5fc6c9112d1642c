// The body of a hair frame, as in protocol/hair.md.
import type { Quaternion, Vector } from "../frame.js";
import type { Hair } from "../hair.js";
import { BitReader, signed } from "./bits.js";
import { check, type ByteReader } from "./bytes.js";

const [MAX_STRANDS, MAX_STRAND_POINTS, MAX_POINTS] = [2 ** 20, 64, 2 ** 24];
const FARTHEST = 2 ** 22;
const ROOT_ORDER = 8;
const [STILL, COASTING] = [0, 2];

/** One head, in whole steps. */
class Guides {
  readonly layout: Pick<
    Hair,
    "actor" | "part" | "joint" | "strandCount" | "points" | "counts" | "neighbours"
  >;
  private readonly step: number;
  private readonly at: Int32Array;
  private readonly velocity: Int32Array;

  constructor(reader: ByteReader, room: number) {
    const [actor, part, joint] = [reader.text(), reader.text(), reader.text()];
    this.step = reader.f32();
    const [strandCount, points] = [reader.varint(), reader.u8()];
    check(this.step > 0 && this.step <= 2, "a hair's step is out of range");
    check(strandCount >= 1 && strandCount <= MAX_STRANDS, "a hair's strands are out of range");
    check(points >= 2 && points <= MAX_STRAND_POINTS, "a hair's points are out of range");
    check(4 * strandCount <= reader.left, "the frame is truncated");
    check(strandCount * points <= room, "the stream has more hair than this decoder holds");
    const [counts, neighbours] = [new Uint8Array(strandCount), new Int32Array(2 * strandCount)];
    this.layout = { actor, part, joint, strandCount, points, counts, neighbours };
    this.at = new Int32Array(3 * strandCount * points);
    this.velocity = new Int32Array(this.at.length);
    const bits = new BitReader(reader);
    for (let strand = 0; strand < strandCount; strand++) this.readStrand(bits, strand);
  }

  move(reader: ByteReader): void {
    const { at, velocity } = this;
    const { strandCount, points, counts } = this.layout;
    const bits = new BitReader(reader);
    const miss = new Float64Array(3);
    for (let strand = 0; strand < strandCount; strand++) {
      const [first, motion] = [3 * strand * points, bits.bits(2)];
      const end = first + 3 * counts[strand];
      check(motion <= COASTING, "a strand has an unknown motion");
      if (motion !== COASTING) velocity.fill(0, first, end);
      if (motion === STILL) continue;
      const order = bits.bits(3);
      miss.fill(0);
      for (let i = first + 3; i < end; i++) {
        const move = velocity[i] + (miss[i % 3] += signed(bits.code(order)));
        velocity[i] = move;
        this.store(i, at[i] + move);
      }
    }
  }

  positions(): Float32Array {
    const { at, step } = this;
    const { strandCount, points, counts } = this.layout;
    const positions = new Float32Array(at.length);
    for (let strand = 0, i = 0; strand < strandCount; strand++) {
      const [tipEnd, end] = [i + 3 * counts[strand], i + 3 * points];
      for (; i < tipEnd; i++) positions[i] = at[i] * step;
      for (; i < end; i++) positions[i] = positions[i - 3];
    }
    return positions;
  }

  private store(index: number, steps: number): void {
    check(Math.abs(steps) <= FARTHEST, "a point of hair is out of range");
    this.at[index] = steps;
  }

  private readStrand(bits: BitReader, strand: number): void {
    const { at } = this;
    const { strandCount, points, counts, neighbours } = this.layout;
    const [first, count] = [3 * strand * points, points - bits.code(0)];
    check(count >= 2, "a strand has fewer than two points");
    counts[strand] = count;
    for (let i = 2 * strand; i < 2 * strand + 2; i++) {
      neighbours[i] = bits.bits(32 - Math.clz32(strandCount));
      check(neighbours[i] < strandCount, "a strand's neighbour does not exist");
    }
    for (let i = first; i < first + 3; i++) this.store(i, signed(bits.code(ROOT_ORDER)));
    const order = bits.bits(3);
    for (let i = first + 3; i < first + 3 * count; i++) {
      const onward = i < first + 6 ? 0 : at[i - 3] - at[i - 6];
      this.store(i, at[i - 3] + onward + signed(bits.code(order)));
    }
  }
}

/** The heads of one subscription. */
export class Heads {
  private known = new Map<string, Guides>();

  read(reader: ByteReader): Hair[] {
    const last = this.known;
    this.known = new Map();
    let [room, lastId, lastNumber] = [MAX_POINTS, -1, -1];
    return reader.list(() => {
      const [id, number, flags] = [reader.varint(), reader.varint(), reader.u8()];
      check(id > lastId || (id === lastId && number > lastNumber), "the hair is out of order");
      check(flags <= 1, "a hair has unknown flags");
      [lastId, lastNumber] = [id, number];
      const teleports = reader.varint();
      const position = [...reader.floats(3)] as Vector;
      const rotation = [...reader.floats(4)] as Quaternion;
      const [scale, key] = [reader.f32(), `${id} ${number}`];
      const guides = flags ? new Guides(reader, room) : last.get(key);
      check(guides !== undefined, "a hair moves, but was never sent whole");
      if (!flags) guides.move(reader);
      this.known.set(key, guides);
      room -= guides.layout.strandCount * guides.layout.points;
      const positions = guides.positions();
      return { ...guides.layout, id, teleports, position, rotation, scale, positions };
    });
  }
}
