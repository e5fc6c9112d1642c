import { DecodeError } from "../errors.js";

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function check(holds: boolean, fault: string): asserts holds {
  if (!holds) throw new DecodeError(fault);
}

/** Reads the types of protocol/binary.md, and never past the end. */
export class ByteReader {
  offset = 0;
  private readonly view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  get left(): number {
    return this.bytes.length - this.offset;
  }

  private take(size: number): number {
    check(size <= this.left, "the frame is truncated");
    this.offset += size;
    return this.offset - size;
  }

  u8(): number {
    return this.bytes[this.take(1)];
  }

  u32(): number {
    return this.view.getUint32(this.take(4), true);
  }

  f32(): number {
    return this.view.getFloat32(this.take(4), true);
  }

  f64(): number {
    return this.view.getFloat64(this.take(8), true);
  }

  floats(count: number): Float32Array {
    const start = this.take(4 * count);
    const floats = new Float32Array(count);
    for (let i = 0; i < count; i++) floats[i] = this.view.getFloat32(start + 4 * i, true);
    return floats;
  }

  varint(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.u8();
      check(shift < 28 || byte < 16, "a varint is too large");
      value += (byte & 127) * 2 ** shift;
      if (byte < 128) return value;
    }
  }

  text(): string {
    const bytes = this.bytes.subarray(this.take(this.varint()), this.offset);
    check(!bytes.includes(0), "a text holds a zero byte");
    try {
      return utf8.decode(bytes);
    } catch {
      throw new DecodeError("a text is not UTF-8");
    }
  }

  /** Every item takes a byte at least, which bounds the count. */
  repeat<Item>(count: number, read: (index: number) => Item): Item[] {
    check(count <= this.left, "the frame is truncated");
    return Array.from({ length: count }, (_, index) => read(index));
  }

  list<Item>(read: () => Item): Item[] {
    return this.repeat(this.varint(), read);
  }
}
