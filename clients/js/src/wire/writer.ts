const utf8 = new TextEncoder();

/** Writes the types of protocol/binary.md. */
export class ByteWriter {
  private bytes = new Uint8Array(256);
  private view = new DataView(this.bytes.buffer);
  private size = 0;

  /** May replace `bytes` and `view`, so call it before reading either. */
  private claim(size: number): number {
    if (this.size + size > this.bytes.length) {
      const larger = new Uint8Array(2 * (this.size + size));
      larger.set(this.bytes);
      this.bytes = larger;
      this.view = new DataView(larger.buffer);
    }
    this.size += size;
    return this.size - size;
  }

  raw(bytes: ArrayLike<number>): void {
    const at = this.claim(bytes.length);
    this.bytes.set(bytes, at);
  }

  u8(value: number): void {
    const at = this.claim(1);
    this.bytes[at] = value;
  }

  u32(value: number): void {
    const at = this.claim(4);
    this.view.setUint32(at, value, true);
  }

  f32(value: number): void {
    const at = this.claim(4);
    this.view.setFloat32(at, value, true);
  }

  f64(value: number): void {
    const at = this.claim(8);
    this.view.setFloat64(at, value, true);
  }

  varint(value: number): void {
    for (; value > 127; value >>>= 7) this.u8(128 | (value & 127));
    this.u8(value);
  }

  text(text: string): void {
    const bytes = utf8.encode(text);
    this.varint(bytes.length);
    this.raw(bytes);
  }

  finish(): Uint8Array {
    return this.bytes.subarray(0, this.size);
  }
}
