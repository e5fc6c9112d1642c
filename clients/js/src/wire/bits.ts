import { check, type ByteReader } from "./bytes.js";

export function signed(code: number): number {
  return (code >>> 1) ^ -(code & 1);
}

/** Reads one packed record. It takes whole bytes from `source`, so padding needs no skipping. */
export class BitReader {
  /** Its lowest `unread` bits come next. */
  private byte = 0;
  private unread = 0;

  constructor(private readonly source: ByteReader) {}

  private refill(): void {
    if (this.unread) return;
    this.byte = this.source.u8();
    this.unread = 8;
  }

  bits(count: number): number {
    let value = 0;
    while (count > 0) {
      this.refill();
      const taken = Math.min(count, this.unread);
      this.unread -= taken;
      value = (value << taken) | (this.byte >> this.unread);
      this.byte &= (1 << this.unread) - 1;
      count -= taken;
    }
    return value >>> 0;
  }

  /** Exp-Golomb. */
  code(order: number): number {
    let width = order;
    do {
      this.refill();
      const zeros = this.unread - (32 - Math.clz32(this.byte));
      this.unread -= zeros;
      width += zeros;
      check(width < 30, "a code is too long");
    } while (!this.unread);
    return this.bits(width + 1) - (1 << order);
  }
}
