// Decodes LZMA, which browsers cannot, as ports/wasm/embed.mjs writes it: with the size in the
// header, and with lc = 3, lp = 0 and pb = 0. It is only ever given this package's own modules.

const HEADER_SIZE = 13;
const LITERAL_STATES = 7;

/** The probabilities that bits are 0, in 2048ths. */
const model = (count: number) => new Uint16Array(count).fill(1024);

class RangeDecoder {
  // Both are unsigned, but are kept as 32-bit integers for speed.
  private range = -1;
  private code = 0;
  private at = HEADER_SIZE;

  constructor(private readonly input: Uint8Array) {
    while (this.at < HEADER_SIZE + 5) this.code = (this.code << 8) | input[this.at++];
  }

  bit(odds: Uint16Array, index: number): number {
    const chance = odds[index];
    const bit = this.split(Math.imul(this.range >>> 11, chance), false);
    odds[index] = bit ? chance - (chance >> 5) : chance + ((2048 - chance) >> 5);
    return bit;
  }

  /** A number whose every bit has its odds by those before it, the highest first. */
  tree(odds: Uint16Array, start: number, bits: number): number {
    let node = 1;
    while (!(node >> bits)) node = (node << 1) | this.bit(odds, start + node);
    return node - (1 << bits);
  }

  /** The same, with the lowest bit first. */
  reversedTree(odds: Uint16Array, start: number, bits: number): number {
    const reversed = this.tree(odds, start, bits);
    let value = 0;
    for (let i = 0; i < bits; i++) value = (value << 1) | ((reversed >> i) & 1);
    return value;
  }

  evenBits(count: number): number {
    let value = 0;
    while (count--) value = (value << 1) | this.split(this.range >>> 1, true);
    return value;
  }

  private split(bound: number, isEven: boolean): number {
    const bit = this.code >>> 0 >= bound >>> 0 ? 1 : 0;
    if (bit) this.code = (this.code - bound) | 0;
    this.range = bit && !isEven ? (this.range - bound) | 0 : bound;
    if (!(this.range >>> 24)) {
      this.range <<= 8;
      this.code = (this.code << 8) | this.input[this.at++];
    }
    return bit;
  }
}

/** After a match, the byte that would have continued it predicts this one until they differ. */
function readLiteral(input: RangeDecoder, odds: Uint16Array, start: number, predicted: number) {
  let node = 1;
  for (let place = 7, agrees = predicted >= 0; place >= 0; place--) {
    const expected = (predicted >> place) & 1;
    const bit = input.bit(odds, start + node + (agrees ? (1 + expected) << 8 : 0));
    agrees &&= bit === expected;
    node = (node << 1) | bit;
  }
  return node & 0xff;
}

function readLength(input: RangeDecoder, odds: Uint16Array): number {
  if (!input.bit(odds, 0)) return 2 + input.tree(odds, 8, 3);
  return input.bit(odds, 1) ? 18 + input.tree(odds, 24, 8) : 10 + input.tree(odds, 16, 3);
}

function readDistance(input: RangeDecoder, odds: Uint16Array, length: number): number {
  const [NEAR, ALIGNED] = [256, 384];
  const slot = input.tree(odds, Math.min(length - 2, 3) * 64, 6);
  if (slot < 4) return 1 + slot;
  const bits = (slot >> 1) - 1;
  const least = (2 | (slot & 1)) << bits;
  if (slot < 14) return 1 + least + input.reversedTree(odds, NEAR + least - slot, bits);
  return 1 + least + (input.evenBits(bits - 4) << 4) + input.reversedTree(odds, ALIGNED, 4);
}

export function decompress(packed: Uint8Array): Uint8Array<ArrayBuffer> {
  const out = new Uint8Array(new DataView(packed.buffer, packed.byteOffset).getUint32(5, true));
  const input = new RangeDecoder(packed);
  const [isMatch, isRepeat, isLong, ...isOlder] = Array.from({ length: 6 }, () => model(12));
  const [literals, distances] = [model(8 * 0x300), model(400)];
  const [lengths, repeatLengths] = [model(280), model(280)];
  const recent = [1, 1, 1, 1];
  for (let at = 0, state = 0; at < out.length;) {
    const followsLiteral = state < LITERAL_STATES;
    if (!input.bit(isMatch, state)) {
      const start = (at && out[at - 1] >> 5) * 0x300;
      out[at] = readLiteral(input, literals, start, followsLiteral ? -1 : out[at - recent[0]]);
      at++;
      state = state < 4 ? 0 : state < 10 ? state - 3 : state - 6;
      continue;
    }
    let length = 1;
    let age = 0;
    let distance;
    if (input.bit(isRepeat, state)) {
      while (age < 3 && input.bit(isOlder[age], state)) age++;
      if (age || input.bit(isLong, state)) length = readLength(input, repeatLengths);
      distance = recent[age];
      state = !followsLiteral ? 11 : length === 1 ? 9 : 8;
    } else {
      length = readLength(input, lengths);
      distance = readDistance(input, distances, length);
      age = 3;
      state = followsLiteral ? 7 : 10;
    }
    for (; age; age--) recent[age] = recent[age - 1];
    recent[0] = distance;
    for (; length--; at++) out[at] = out[at - distance];
  }
  return out;
}
