import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";

import { launchBrowser, NO_BROWSER } from "../../js/test/support/browser.js";
import { serve, until } from "../../js/test/support/daemon.js";

const PREFIX = "/games/one";
const WORLD = `local anim = require "animd"
anim.character "c" { model = "mannequin.glb" }
anim.world { on_start = function(world) world:spawn("c", { name = "a" }) end }`;

const hasMeshes = () => window.animd?.cast?.figures.get("a")?.meshes.length;

/** Serves the daemon below PREFIX, and lists the requests for anything else. */
async function startProxy(t, daemon) {
  const { hostname: host, port } = new URL(daemon.http);
  const strays = [];
  const inner = ({ url }) => {
    if (url.startsWith(PREFIX)) return url.slice(PREFIX.length).replace(/^\/?/, "/");
    strays.push(url);
    return "/nothing";
  };
  const server = createServer((asked, response) => {
    request({ host, port, path: inner(asked), headers: asked.headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on("error", () => response.destroy())
      .end();
  });
  server.on("upgrade", (asked, socket) => {
    const link = connect(port, host).on("error", () => socket.destroy());
    const headers = Object.entries(asked.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    link.write(`GET ${inner(asked)} HTTP/1.1\r\n${headers.join("")}\r\n`);
    socket.on("error", () => link.destroy());
    socket.pipe(link).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { base: `http://127.0.0.1:${server.address().port}${PREFIX}`, strays };
}

test("the viewer keeps to a proxy's path prefix", { skip: NO_BROWSER }, async (t) => {
  const daemon = await serve(t, { files: { "world.lua": WORLD } });
  const { base, strays } = await startProxy(t, daemon);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 640, height: 300 } });
  for (const address of [base, `${base}/index.html`]) {
    await page.goto(address);
    await until(() => page.evaluate(hasMeshes));
    assert.equal(page.url(), address);
  }
  assert.deepEqual(
    strays.filter((url) => url !== "/favicon.ico"),
    [],
  );
});
