// A real daemon for one test.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { connect } from "../../dist/index.js";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const DEMO = join(ROOT, "examples/demo.lua");
export const PROGRAM = process.env.ANIMD ?? join(ROOT, "build/animd");
const PATIENCE = 30000;

const SCRATCH = mkdtempSync(join(tmpdir(), "animd-"));
process.once("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

export function temporaryFolder() {
  return mkdtempSync(join(SCRATCH, "test-"));
}

/** Polls until `look` gives something truthy, and returns that. */
export async function until(look) {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`never true: ${look}`);
}

class Daemon {
  clients = [];

  constructor(file, folder, flags) {
    Object.assign(this, { file, folder, flags });
    this.tcp = "tcp://127.0.0.1:0";
    this.http = "http://127.0.0.1:0";
    this.unix = `unix:${join(folder, "socket")}`;
  }

  /** On the same addresses as before, if it has run. */
  async start() {
    const listen = [this.tcp, this.http, this.unix].flatMap((address) => ["--listen", address]);
    const assets = ["--assets", join(ROOT, "examples")];
    this.process = spawn(PROGRAM, ["serve", this.file, ...assets, ...listen, ...this.flags]);
    let log = "";
    this.process.stderr.on("data", (text) => (log += text));
    const addresses = () => [...log.matchAll(/^listening on ((\w+):\S+)\n/gm)];
    await until(() => {
      if (this.process.exitCode !== null) throw new Error(log);
      return addresses().length === 3;
    });
    for (const [, address, scheme] of addresses()) this[scheme] = address;
  }

  async stop() {
    if (this.process.exitCode !== null || this.process.signalCode) return;
    this.process.kill();
    await once(this.process, "exit");
  }

  async connect(scheme = "tcp", options = {}) {
    const client = await connect(this[scheme], options);
    this.clients.push(client);
    return client;
  }

  write(name, content) {
    writeFileSync(join(this.folder, name), content);
  }
}

/** Serves `file`, or `files["world.lua"]` beside the other `files`, until the test ends. */
export async function serve(t, { file, files = {}, paused = true, flags = [] }) {
  const folder = temporaryFolder();
  const daemon = new Daemon(
    file ?? join(folder, "world.lua"),
    folder,
    paused ? ["--paused", ...flags] : flags,
  );
  for (const [name, content] of Object.entries(files)) daemon.write(name, content);
  t.after(async () => {
    for (const client of daemon.clients) client.close();
    await daemon.stop();
  });
  await daemon.start();
  return daemon;
}
