import { signed, type BitReader } from "./bits.js";
import { check } from "./bytes.js";
import { ACTOR_CHANNELS } from "./rig.js";

const MAX_COUNT = 2 ** 20;

// By halving and doubling, which are exact. The language does not promise that of `**`.
const STEPS = Float64Array.from({ length: 256 }, (_, code) => {
  let step = 4 + (code & 3);
  for (let i = 0; i < 44; i++) step /= 2;
  for (let i = 0; i < code >> 2; i++) step *= 2;
  return step;
});

const pattern = new DataView(new ArrayBuffer(4));

function floatFromBits(bits: number): number {
  pattern.setUint32(0, bits);
  return pattern.getFloat32(0);
}

function within(limit: number, value: number): number {
  check(Math.abs(value) <= limit, "a channel is out of range");
  return value;
}

interface Motion {
  step: number;
  count: number;
  velocity: number;
  change: number;
  level: number;
}

function readMotion(reader: BitReader): Motion {
  const stepCode = reader.bits(8);
  check(stepCode !== 0, "a live channel has no step");
  return {
    step: STEPS[stepCode],
    count: within(MAX_COUNT, signed(reader.code(0))),
    velocity: within(2 ** 21, signed(reader.code(3))),
    change: within(2 ** 22, signed(reader.code(3))),
    level: within(2 ** 29, reader.code(3)),
  };
}

/** The numbers of one actor in a packed stream, and what predicts their next values. */
export class Channels {
  readonly values: Float32Array;
  private readonly origins: Float32Array;
  /** Undefined for a constant channel. */
  private readonly motions: (Motion | undefined)[];

  constructor(rest: Float32Array) {
    this.origins = new Float32Array(ACTOR_CHANNELS + rest.length);
    this.origins.set(rest, ACTOR_CHANNELS);
    this.values = this.origins.slice();
    this.motions = new Array<Motion | undefined>(this.values.length).fill(undefined);
  }

  readSettings(reader: BitReader): void {
    for (let left = reader.code(0), index = 0; left > 0; left--, index++) {
      index += reader.code(2);
      check(index < this.values.length, "a setting is for a channel that does not exist");
      const origin = reader.bits(1) ? floatFromBits(reader.bits(32)) : this.values[index];
      check(Number.isFinite(origin), "a channel's origin is not finite");
      const motion = reader.bits(1) ? readMotion(reader) : undefined;
      this.origins[index] = origin;
      this.motions[index] = motion;
      this.values[index] = motion ? origin + motion.count * motion.step : origin;
    }
  }

  advance(reader: BitReader): void {
    const coded = reader.bits(1);
    const gain = coded ? reader.bits(7) - 16 : 0;
    const shift = coded ? reader.bits(4) - 10 : 0;
    for (let index = 0; index < this.motions.length; index++) {
      const motion = this.motions[index];
      if (!motion) continue;
      const order = Math.min(Math.max(32 - Math.clz32(motion.level) + shift, 0), 24);
      const code = coded ? reader.code(order) : 0;
      motion.change = ((gain * motion.change + 8) >> 4) + signed(code);
      motion.velocity += motion.change;
      motion.count = within(MAX_COUNT, motion.count + motion.velocity);
      motion.level += code - ((motion.level + 3) >> 2);
      this.values[index] = this.origins[index] + motion.count * motion.step;
    }
  }
}
