// Prediction in a browser, in real time. Times are reported; prediction.test.js holds them to limits.
import assert from "node:assert/strict";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

import { launchBrowser, NO_BROWSER } from "./support/browser.js";
import { serve, until } from "./support/daemon.js";
import { listen } from "./support/listener.js";
import { dice, FILES } from "./support/predicted_world.js";

const SECONDS = Number(process.env.ANIMD_PREDICT_SECONDS ?? 3);

/** Holds what passes each way for 100 ms, give or take 20. */
function delayingProxy(t, daemon) {
  const { hostname, port } = new URL(daemon.http);
  const roll = dice(3);
  const forward = (from, to) => {
    let queue = Promise.resolve();
    from.setNoDelay().on("data", (data) => {
      const delay = new Promise((resolve) => setTimeout(resolve, 80 + 40 * roll()));
      queue = queue.then(() => delay).then(() => to.write(data));
    });
    from.on("error", () => to.destroy()).on("close", () => to.destroy());
  };
  const proxy = createServer((near) => {
    const far = connect(Number(port), hostname);
    forward(near, far);
    forward(far, near);
  });
  return listen(t, proxy);
}

async function openPage(t) {
  const contents = `import * as animd from "../dist/index.js"; import * as sim from "../dist/sim/index.js";
    import * as game from "./support/predicted_world.js"; window.modules = { ...animd, ...sim, ...game };`;
  const stdin = { contents, resolveDir: fileURLToPath(new URL(".", import.meta.url)) };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  const html = `<!doctype html><script type="module">${outputFiles[0].text}</script>`;
  const site = await listen(
    t,
    createHttpServer((_, response) => response.end(html)),
  );
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://${site}`);
  return page;
}

/** Runs in the page, as do the next three. */
async function startGame(address) {
  const client = await window.modules.connect(address);
  const prediction = await window.modules.predict(client, { actors: ["ann"] });
  const game = { prediction, corrections: [], errors: [] };
  game.press = (params) => prediction.input("actor.set", { actor: "ann", params });
  game.x = (moment) => prediction.sample(undefined, moment).actors[0].position[0];
  game.frame = () => new Promise(requestAnimationFrame);
  prediction.on("corrected", (each) => game.corrections.push({ ...each, at: Date.now() }));
  prediction.on("error", (error) => game.errors.push(error.message));
  window.game = game;
}

async function play(seconds) {
  const { game, modules } = window;
  const roll = modules.dice(5);
  await game.frame();
  const before = game.x();
  game.press({ stick: [2, 0, 0] });
  await game.frame();
  const moved = game.x() - before;
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; game.x()) {
    await game.frame();
    if (roll() < 0.1) game.press(modules.randomParams(roll));
  }
  game.press({ stick: [2, 0, 0] });
  return { moved, corrections: game.corrections, errors: game.errors };
}

/** The fastest that the body is drawn to move, in metres a second, until a correction has faded. */
async function watchCorrection() {
  const { game } = window;
  let [fastest, last] = [0, undefined];
  while (!game.corrections.length || Date.now() < game.corrections[0].at + 500) {
    await game.frame();
    const moment = performance.now() / 1000;
    const x = game.x(moment);
    if (last) fastest = Math.max(fastest, Math.abs(x - last.x) / (moment - last.moment));
    last = { x, moment };
  }
  return { fastest, corrections: game.corrections };
}

test("a browser predicts through a link of 200 ms", { skip: NO_BROWSER }, async (t) => {
  const daemon = await serve(t, { files: FILES, paused: false });
  const [server, page] = [await daemon.connect(), await openPage(t)];
  await page.evaluate(startGame, `http://${await delayingProxy(t, daemon)}`);

  const { moved, ...trouble } = await page.evaluate(play, SECONDS);
  t.diagnostic(
    `moved ${moved.toFixed(3)} m in the next frame; ${trouble.corrections.length} corrections in ${SECONDS} s`,
  );
  assert.ok(moved > 0);
  assert.deepEqual(trouble, { corrections: [], errors: [] });

  const watching = page.evaluate(watchCorrection);
  await server.call("actor.set", { actor: "ann", params: { stagger: true } });
  const staggeredAt = Date.now();
  const { fastest, corrections } = await watching;
  t.diagnostic(
    `agreed ${corrections[0].at - staggeredAt} ms after a stagger, at up to ${fastest.toFixed(1)} m/s`,
  );
  assert.equal(corrections.length, 1);

  await page.evaluate(() => window.game.press({ stick: [0, 0, 0] }));
  await until(async () => {
    const { position } = await server.call("actor.get", { actor: "ann" });
    return Math.fround(position[0]) === (await page.evaluate(() => window.game.x()));
  });
});
