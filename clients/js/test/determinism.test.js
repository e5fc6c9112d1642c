// WebAssembly gives the daemon's bits, under Node and in a browser.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { Simulation } from "../dist/sim/index.js";
import { launchBrowser, NO_BROWSER } from "./support/browser.js";
import { ROOT, serve } from "./support/daemon.js";
import { listen } from "./support/listener.js";
import { EXAMPLES, filesIn } from "./support/sim.js";

const FOLDER = join(ROOT, "tests/ports");
const STEPS = [...readFileSync(join(FOLDER, "steps.txt"), "utf8").matchAll(/^(\S+) (.*)/gm)].map(
  ([, method, params]) => [method, JSON.parse(params)],
);
// A busy machine must not get a sound script stopped.
const PATIENT = ["--limit", "callback-time=60s", "--limit", "load-time=600s"];

/** Also runs in the page. Adding 0 drops the sign of a zero, as the daemon's JSON does. */
function playInWebAssembly(sim, steps) {
  const outcome = [];
  for (const [method, params] of steps) {
    if (method !== "world.step") sim.input(method, params);
    else {
      const events = sim.step(params.ticks, { states: true });
      outcome.push({
        hash: sim.hash(),
        events,
        joints: Array.from(sim.poses("world"), (x) => x + 0),
      });
    }
  }
  return { outcome, vars: sim.vars() };
}

async function playOnDaemon(t, file, steps) {
  const client = await (await serve(t, { file, flags: PATIENT })).connect();
  const outcome = [];
  for (const [method, params] of steps) {
    if (method !== "world.step") await client.call(method, params);
    else {
      const { events } = await client.call(method, { ...params, states: true });
      const { hash, actors } = await client.call("world.get");
      const joints = [];
      for (const actor of actors) {
        const pose = await client.call("actor.pose", { actor, space: "world" });
        for (const { position, rotation, scale } of Object.values(pose.joints))
          joints.push(...[...position, ...rotation, ...scale].map((x) => Math.fround(x) + 0));
      }
      outcome.push({ hash, events, joints });
    }
  }
  return { outcome, vars: (await client.call("world.get")).vars };
}

function assertSame(found, expected) {
  // These say more than a hash.
  assert.deepEqual(found.vars, expected.vars);
  for (const key of ["events", "hash", "joints"])
    expected.outcome.forEach((step, i) => assert.deepEqual(found.outcome[i][key], step[key]));
}

test("a world that uses everything has the daemon's hash, events and poses", async (t) => {
  const expected = await playOnDaemon(t, join(FOLDER, "world.lua"), STEPS);
  const names = new Set(expected.outcome.flatMap(({ events }) => events.map(({ name }) => name)));
  for (const name of ["weapon.hit", "step", "mover.land", "event.retracted"])
    assert.ok(names.has(name), name);
  assert.ok(!names.has("script.error"));
  const files = filesIn(FOLDER, EXAMPLES);

  await t.test("under Node", async () => {
    assertSame(playInWebAssembly(await Simulation.load("world.lua", { files }), STEPS), expected);
  });

  await t.test("in Chromium", { skip: NO_BROWSER }, async (t) => {
    const site = filesIn(FOLDER, EXAMPLES, join(ROOT, "clients/js"));
    const server = createServer(({ url }, response) => {
      const body = url === "/" ? "<!doctype html>" : site(url);
      const type = url === "/" ? "text/html" : "text/javascript";
      response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
    });
    const browser = await launchBrowser();
    t.after(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`http://${await listen(t, server)}`, { timeout: 0 });
    const text = await page.evaluate(`(async () => {
      const { Simulation } = await import("/dist/sim/index.js");
      const files = (path) => fetch(path).then((got) => (got.ok ? got.arrayBuffer() : undefined));
      const sim = await Simulation.load("world.lua", { files });
      return JSON.stringify((${playInWebAssembly})(sim, ${JSON.stringify(STEPS)}));
    })()`);
    assertSame(JSON.parse(text), expected);
  });
});

for (const name of readdirSync(EXAMPLES).filter((file) => /(?<!crowd)\.lua$/.test(file))) {
  test(`examples/${name} plays as in the daemon`, async (t) => {
    const steps = [["world.step", { ticks: 120 }]];
    const sim = await Simulation.load(name, { files: filesIn(EXAMPLES), log() {} });
    assertSame(playInWebAssembly(sim, steps), await playOnDaemon(t, join(EXAMPLES, name), steps));
  });
}
