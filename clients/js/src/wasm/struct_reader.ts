/** Reads a C struct of wasm32, member by member in the order in which they are declared. */
export class StructReader {
  constructor(
    private readonly data: DataView,
    public address: number,
  ) {}

  /** Passes a member, and gives its address. */
  skip(size: number, alignment = size): number {
    const start = Math.ceil(this.address / alignment) * alignment;
    this.address = start + size;
    return start;
  }

  i32(): number {
    return this.data.getInt32(this.skip(4), true);
  }

  /** Or a pointer. */
  u32(): number {
    return this.data.getUint32(this.skip(4), true);
  }

  i64(): number {
    return Number(this.data.getBigInt64(this.skip(8), true));
  }

  u64(): bigint {
    return this.data.getBigUint64(this.skip(8), true);
  }

  f32(): number {
    return this.data.getFloat32(this.skip(4), true);
  }

  f64(): number {
    return this.data.getFloat64(this.skip(8), true);
  }

  textOrNull(): string | null {
    const address = this.u32();
    return address ? readText(this.data.buffer, address) : null;
  }

  text(): string {
    return this.textOrNull() ?? "";
  }

  /** Follows a pointer. */
  target(): StructReader {
    return new StructReader(this.data, this.u32());
  }

  /** An array whose items are aligned to `alignment`, which is that of their widest member. */
  list<Item>(count: number, read: (item: this) => Item, alignment = 4): Item[] {
    const items = [];
    for (let i = 0; i < count; i++) {
      this.skip(0, alignment);
      items.push(read(this));
    }
    return items;
  }
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function readText(memory: ArrayBufferLike, address: number): string {
  const bytes = new Uint8Array(memory, address);
  return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
}
