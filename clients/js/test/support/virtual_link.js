// A real daemon behind a slow link, in a time of the test's own. The world is stepped by that time,
// so a test gives the same result however slow the machine is.
import { Emitter } from "../../dist/emitter.js";
import { dice } from "./predicted_world.js";

const SLICE = 1 / 240;

export class VirtualLink {
  time = 0;
  tick = 0;
  isPaused = false;
  bytesDown = 0;
  timers = new Set();
  tasks = [];
  last = new Map();

  /** Each way takes half of `roundTrip`, and up to `jitter` more. */
  constructor(t, game, player, { roundTrip = 0.2, jitter = 0.04, seed = 1 }) {
    Object.assign(this, { game, player, roundTrip, jitter, roll: dice(seed) });
    const real = { setInterval, clearInterval };
    performance.now = () => 1000 * this.time;
    globalThis.setInterval = (task, milliseconds) => {
      const timer = { task, every: milliseconds / 1000, due: this.time + milliseconds / 1000 };
      return this.timers.add(timer) && timer;
    };
    globalThis.clearInterval = (timer) => this.timers.delete(timer) || real.clearInterval(timer);
    t.after(() => {
      Object.assign(globalThis, real);
      delete performance.now;
    });
  }

  /** What `predict` needs of a client. */
  get client() {
    const request = (method, params) => this.carry("player", this.player, method, params);
    return { isConnected: true, call: request, request, subscribe: (p) => this.subscribe(p) };
  }

  /** Sends a request and its reply over one of the connections, each of which keeps its order. */
  carry(connection, client, method, params, more = 0) {
    return new Promise((resolve, reject) =>
      this.delay(`${connection} up`, more, async () => {
        const settle = await client.request(method, params).then(
          (result) => {
            if (!this.isPaused) delete result.paused;
            if (method === "prediction.check") this.bytesDown += JSON.stringify(result).length;
            return () => resolve(result);
          },
          (error) => () => reject(error),
        );
        await this.player.call("hello");
        this.delay(`${connection} down`, more, settle);
      }),
    );
  }

  async subscribe(params) {
    const real = await this.player.subscribe(params);
    const delayed = Object.assign(new Emitter(), { world: real.world, close: () => real.close() });
    real.on("event", (event) => this.delay("player down", 0, () => delayed.emit("event", event)));
    real.on("closed", () => Object.assign(delayed, { isClosed: true }).emit("closed"));
    return delayed;
  }

  delay(way, more, task) {
    const due = this.time + this.roundTrip / 2 + more + this.jitter * this.roll();
    this.last.set(way, Math.max(due, this.last.get(way) ?? 0));
    this.tasks.push({ due: this.last.get(way), task });
    this.tasks.sort((a, b) => a.due - b.due);
  }

  async slice() {
    this.time += SLICE;
    if (!this.isPaused && Math.round(this.time / SLICE) % 4 === 0) {
      ({ tick: this.tick } = await this.game.call("world.step"));
      await this.player.call("hello"); // Its events have then arrived.
    }
    while (this.tasks[0]?.due <= this.time) {
      await this.tasks.shift().task();
      await new Promise(setImmediate);
    }
    for (const timer of this.timers) {
      if (timer.due > this.time) continue;
      timer.due += timer.every;
      timer.task();
    }
  }

  /** Calls `draw` 60 times a second, out of step with the ticks. */
  async run(seconds, draw = () => undefined) {
    for (let left = Math.round(seconds / SLICE); left > 0; left--) {
      await this.slice();
      if (Math.round(this.time / SLICE) % 4 === 1) await draw();
    }
  }

  /** Lets time pass until the promise settles, but only while something is on its way. */
  async finish(promise) {
    let isDone = false;
    const done = promise.finally(() => (isDone = true));
    done.catch(() => undefined);
    while (!isDone) await (this.tasks.length ? this.slice() : new Promise(setImmediate));
    return done;
  }
}
