import type { Frame } from "../frame.js";
import type { WorldEvent } from "../results.js";
import type { Subscription } from "../subscription.js";

/** Seconds by which an event may be older than every kept frame, and still be shown. */
const STALE = 1;

/** Holds events back until the poses of their ticks are drawn. */
export class EventDelay {
  private waiting: WorldEvent[] = [];

  constructor(subscription: Subscription) {
    subscription.on("event", (event) => this.waiting.push(event));
    // A hidden page draws nothing, and must neither queue events nor show them all on its return.
    subscription.on("frame", ({ tickRate }) => {
      const oldest = (subscription.timeline.at(-Infinity)?.tick ?? 0) - STALE * tickRate;
      this.waiting = this.waiting.filter(({ tick }) => tick >= oldest);
    });
    // The clock may have gone back, and those ticks will run again.
    subscription.on("world.restored", ({ tick }) => this.dropAfter(tick));
    subscription.on("world.moved", ({ tick }) => this.dropAfter(tick));
    subscription.on("resumed", () => this.dropAfter(subscription.latest?.tick ?? 0));
  }

  take({ time, tickRate }: Frame): WorldEvent[] {
    const isDue = ({ tick }: WorldEvent) => tick / tickRate <= time;
    const due = this.waiting.filter(isDue);
    this.waiting = this.waiting.filter((event) => !isDue(event));
    return due;
  }

  private dropAfter(last: number): void {
    this.waiting = this.waiting.filter(({ tick }) => tick <= last);
  }
}
