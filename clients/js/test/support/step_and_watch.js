// A load for tests/system/test_fleet_cluster.py. Steps a world until its input ends, and fails if a
// step is lost or repeated, or an event or frame is out of order.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

import { connect } from "../../dist/index.js";
import { until } from "./daemon.js";

const [address, world] = process.argv.slice(2);
const client = await connect(address, { timeout: 60 });
await client.call("actor.set", { world, actor: "hero", params: { count: 1 } });
const subscription = await client.subscribe({ world });
const [events, frames] = [[], []];
let steps = 0;
subscription.on("event", ({ tick }) => events.push(tick));
subscription.on("frame", ({ tick }) => frames.push(tick));
console.log("ready");
for (process.stdin.resume(); !process.stdin.readableEnded; await setTimeout(50)) {
  assert.equal((await client.call("world.step", { world })).tick, ++steps);
  assert.ok((await client.call("world.list")).worlds.includes(world));
}
await until(() => events.at(-1) === steps && frames.at(-1) === steps);
assert.ok(events.every((tick, index) => tick === index + 1));
assert.ok(frames.every((tick, index) => tick >= (frames[index - 1] ?? 0)));
client.close();
