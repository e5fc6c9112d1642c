import { blendFrames, isHeld, recipesOf } from "./blend.js";
import type { Frame } from "./frame.js";

/** Seconds of frames that are kept beyond the delay, and the most frames in all. */
const SPARE_TIME = 0.25;
const MAX_FRAMES = 256;
const DEFAULT_JITTER = 0.05;
/** Seconds by which a sum of clocks may fall short of the frame that it was meant to reach. */
const ROUNDING = 1e-6;

// The fraction of its error that the clock corrects with each frame. Delays only ever make a frame
// late, so an early one is more informative.
const EARLY_PULL = 0.1;
const LATE_PULL = 0.02;
/** Seconds in which it corrects an error that every kept frame shows: a change of latency. */
const SETTLING_TIME = 0.2;

/** Seconds on a steady clock. */
export function now(): number {
  return performance.now() / 1000;
}

/** The sequence starts again with a new subscription, which may be to a new daemon. */
function follows(earlier: Frame, later: Frame): boolean {
  return earlier.epoch === later.epoch && ((later.sequence - earlier.sequence) | 0) > 0;
}

/**
 * A jitter buffer for one subscription. It never extrapolates, and never blends across a teleport
 * or an epoch.
 */
export class Timeline {
  private frames: Frame[] = [];
  /** The `lead` that each of those would give. */
  private leads: number[] = [];
  /** Of the world's clock over the caller's, for a frame that is on time. */
  private lead = 0;
  /** The latest world time that was sampled. */
  private shown = -Infinity;
  /** The longest interval that any actor has had, in ticks. */
  private slowest = 0;

  /** @param delay Seconds by which to show the world late: a frame interval, the slowest actor's, and 50 ms. */
  constructor(private readonly delay?: number) {}

  /** @param arrival On the same clock as the argument of `sample`. */
  add(frame: Frame, arrival = now()): void {
    if (frame.time < (this.frames.at(-1)?.time ?? Infinity)) {
      [this.frames, this.leads] = [[], []];
      this.shown = -Infinity;
    }
    for (const { interval = 0 } of frame.actors) this.slowest = Math.max(this.slowest, interval);
    const delay = this.delayAt(frame);
    this.followClock(frame.time, frame.time - arrival, delay);
    recipesOf.get(frame)?.keep(delay + SPARE_TIME);
    this.dropBefore(frame.time - delay - SPARE_TIME);
    this.frames.push(frame);
    this.leads.push(frame.time - arrival);
  }

  /** The world as it should be drawn now. Undefined before the first frame. */
  sample(moment = now()): Frame | undefined {
    const newest = this.frames.at(-1);
    if (!newest) return undefined;
    const time = moment + this.lead - this.delayAt(newest);
    this.shown = Math.max(this.shown, time > newest.time - ROUNDING ? newest.time : time);
    return this.at(this.shown);
  }

  /** The world at a time on its own clock, or the nearest frame that is kept. */
  at(time: number): Frame | undefined {
    const next = this.frames.findIndex((frame) => frame.time > time);
    if (next <= 0) return this.frames.at(next);
    const [from, to] = [this.frames[next - 1], this.frames[next]];
    if (time === from.time && !from.actors.some((actor) => isHeld(from, actor))) return from;
    if (!follows(from, to)) return { ...from, time };
    let end = next + 1;
    while (end < this.frames.length && follows(this.frames[end - 1], this.frames[end])) end++;
    return blendFrames(from, this.frames.slice(next, end), time);
  }

  private delayAt(frame: Frame): number {
    const ticks = frame.interval + Math.max(frame.interval, this.slowest);
    return Math.max(this.delay ?? ticks / frame.tickRate + DEFAULT_JITTER, 0);
  }

  private followClock(time: number, lead: number, delay: number): void {
    const error = lead - this.lead;
    const newest = this.frames.at(-1);
    if (!newest || error > SPARE_TIME) this.lead = lead;
    // The world paused: show this frame now, and fall back to the delay if more follow.
    else if (error < -delay) this.lead = lead + delay;
    else this.lead += error * (error > 0 ? EARLY_PULL : LATE_PULL);
    if (newest) this.settle(lead, time - newest.time);
  }

  private settle(lead: number, elapsed: number): void {
    const [least, most] = [Math.min(lead, ...this.leads), Math.max(lead, ...this.leads)];
    const error = Math.min(Math.max(this.lead, least), most) - this.lead;
    this.lead += error * Math.min(elapsed / SETTLING_TIME, 1);
  }

  private dropBefore(time: number): void {
    const { frames } = this;
    while (frames.length >= MAX_FRAMES || (frames.length > 1 && frames[1].time <= time)) {
      frames.shift();
      this.leads.shift();
    }
  }
}
