// The package as a user gets it: packed, installed elsewhere, and used as the manual shows.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { promisify } from "node:util";

import { build } from "esbuild";

import { launchBrowser, NO_BROWSER } from "./support/browser.js";
import { DEMO, ROOT, serve, temporaryFolder, until } from "./support/daemon.js";
import { listen } from "./support/listener.js";

const MODULES = join(ROOT, "clients/node_modules");
const PAGES = [
  "clients/js/README.md",
  ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`),
];
// One whose first line is a comment is an excerpt of that file, which has tests of its own.
const EXAMPLES = PAGES.filter((page) => page.endsWith(".md"))
  .flatMap((page) => [
    ...readFileSync(join(ROOT, page), "utf8").matchAll(/^```js\n(?!\/\/)(.*?)^```/gms),
  ])
  .map((match) => match[1]);
/** By a word of each example for Node. */
const OUTPUTS = {
  footfall: /^hero step\nhead at 1\.\d\d m\n$/,
  callBulk: /^\[ 9, 0, -12 \]\n$/,
  skinPalette: /^\d\d matrices/,
};
const isForBrowsers = (example) => example.includes('"animd/three"');
const predicts = (example) => example.includes("await predict(");
const simulates = (example) => example.includes("Simulation.load(");

const TYPED_USE = `import { connect } from "animd";
import { Simulation } from "animd/sim";
const client = await connect();
const [{ worlds }, pose] = await client.batch([["world.list"], ["actor.pose", { actor: "a" }]]);
export const height: number = pose.joints[worlds[0]].position[1];
// @ts-expect-error: there is no such method
await client.call("actor.jump", { actor: "a" });
// @ts-expect-error: it needs an actor
await client.call("actor.get");
// @ts-expect-error: it needs a radius or a size
await client.call("world.overlap", { position: [0, 0, 0] });
// @ts-expect-error: a tick is a number
export const tick: string = (await client.call("world.step")).tick;
const sim = await Simulation.load("world.lua", { files: {} });
sim.input("actor.go", { actor: "a", state: "run" });
export const joints: Float32Array = sim.actor("a").joints;
// @ts-expect-error: it needs a state
sim.input("actor.go", { actor: "a" });
// @ts-expect-error: it is no input
sim.input("actor.get", { actor: "a" });
`;

const project = temporaryFolder();
const run = (program, ...words) =>
  promisify(execFile)(program, words, { cwd: project, timeout: 100000 }).catch((error) =>
    assert.fail(error.message + error.stdout),
  );

function pointedAt(daemon, example) {
  const { tcp, http } = daemon;
  const pointed = example
    .replace("tcp://127.0.0.1:7420", tcp)
    .replace("http://127.0.0.1:7421", http);
  assert.notEqual(pointed, example, "an example must name its address, for this test to replace");
  return pointed;
}

/** Its dependency comes from this checkout's installation, so no registry is needed. */
async function install() {
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  const sources = [join(ROOT, "clients/js"), join(MODULES, "ws")];
  const flags = ["--offline", "--no-audit", "--cache", join(project, "cache")];
  const { stdout } = await run("npm", "pack", "--ignore-scripts", ...flags, ...sources);
  const archives = stdout.match(/^\S+\.tgz$/gm).map((name) => `./${name}`);
  await run("npm", "install", ...flags, ...archives);
}

async function siteFor(t, contents) {
  const stdin = { contents, resolveDir: project };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  const html = `<!doctype html><body><script type="module">${outputFiles[0].text}</script>`;
  return `http://${await listen(
    t,
    createServer((_, response) => response.end(html)),
  )}`;
}

/** Runs in the page, straight after the example's own callback has drawn. */
function countLitPixels() {
  return new Promise((resolve) =>
    requestAnimationFrame(() => {
      const context = new OffscreenCanvas(64, 64).getContext("2d");
      const canvas = document.querySelector("canvas");
      if (canvas) context.drawImage(canvas, 0, 0, 64, 64);
      const { data } = context.getImageData(0, 0, 64, 64);
      resolve(data.filter((value, index) => index % 4 === 1 && value > 20).length);
    }),
  );
}

describe("the installed package", () => {
  before(install);

  test("runs the manual's examples for Node, without three.js", async (t) => {
    const daemon = await serve(t, { file: DEMO, paused: false });
    const examples = EXAMPLES.filter(
      (each) => !isForBrowsers(each) && !predicts(each) && !simulates(each),
    );
    assert.equal(examples.length, Object.keys(OUTPUTS).length);
    for (const [word, output] of Object.entries(OUTPUTS)) {
      const example = examples.find((each) => each.includes(word));
      writeFileSync(join(project, "example.js"), pointedAt(daemon, example));
      assert.match((await run(process.execPath, "example.js")).stdout, output);
    }
  });

  test("runs the manual's example of prediction", async (t) => {
    const page = readFileSync(join(ROOT, "docs/prediction.md"), "utf8");
    const files = { "world.lua": /^```lua\n(.*?)^```/ms.exec(page)[1] };
    const daemon = await serve(t, { files, paused: false });
    writeFileSync(join(project, "example.js"), pointedAt(daemon, EXAMPLES.find(predicts)));
    const { stdout } = await run(process.execPath, "example.js");
    assert.match(stdout, /^(predicted|confirmed) step at \d+\.\d\d m\n$/);
  });

  test("runs the manual's example of a simulation, as it is and bundled", async () => {
    for (const name of [
      "retarget.lua",
      ...["", "_lanky", "_stout"].map((x) => `mannequin${x}.glb`),
    ])
      cpSync(join(ROOT, "examples", name), join(project, name));
    const contents = EXAMPLES.find(simulates);
    writeFileSync(join(project, "example.js"), contents);
    const [stdin, outfile] = [{ contents, resolveDir: project }, join(project, "bundle.js")];
    await build({ stdin, outfile, bundle: true, format: "esm", external: ["node:*"] });
    for (const file of ["example.js", "bundle.js"])
      assert.match((await run(process.execPath, file)).stdout, /^run 1\.\d\d m [0-9a-f]{16}\n$/);
  });

  test("has types that catch wrong calls", async () => {
    writeFileSync(join(project, "use.ts"), TYPED_USE);
    const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
    await run(join(MODULES, ".bin/tsc"), ...flags, "--lib", "es2022", "use.ts");
  });

  test("draws the manual's three.js examples in a browser", { skip: NO_BROWSER }, async (t) => {
    const daemon = await serve(t, { file: DEMO });
    for (const part of ["package.json", "build", "examples/jsm"]) {
      const copy = join(project, "node_modules/three", part);
      cpSync(join(MODULES, "three", part), copy, { recursive: true });
    }
    const browser = await launchBrowser();
    t.after(() => browser.close());
    const examples = EXAMPLES.filter(isForBrowsers);
    assert.ok(examples.length >= 2);
    for (const example of examples) {
      const page = await browser.newPage({ viewport: { width: 200, height: 150 } });
      await page.goto(await siteFor(t, pointedAt(daemon, example)));
      await until(async () => (await page.evaluate(countLitPixels)) > 30);
      await page.close();
    }
  });
});
