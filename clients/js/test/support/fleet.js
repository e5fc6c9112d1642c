// A real nats-server and daemons for one test.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createConnection, createServer } from "node:net";
import { join } from "node:path";

import { connect } from "../../dist/index.js";
import { PROGRAM, ROOT, temporaryFolder, until } from "./daemon.js";

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

export const NO_NATS =
  !process.env.ANIMD_TEST_STRICT &&
  (spawnSync("nats-server", ["--version"], { env }).status !== 0 ||
    readFileSync(PROGRAM).includes("built without NATS")) &&
  "needs nats-server, and a build with libnats";

export class Fleet {
  folder = temporaryFolder();
  processes = [];
  clients = [];
  port = "-1";

  static async start(t, script, config = "") {
    const fleet = new Fleet();
    writeFileSync(join(fleet.folder, "world.lua"), script);
    writeFileSync(join(fleet.folder, "nats.conf"), `${config}\n`);
    t.after(() => {
      for (const client of fleet.clients) client.close();
      for (const each of fleet.processes) each.kill("SIGKILL");
    });
    await fleet.startServer();
    return fleet;
  }

  async run(program, words, ready) {
    const child = spawn(program, words, { env, cwd: this.folder });
    this.processes.push(child);
    child.log = "";
    child.stderr.on("data", (text) => (child.log += text));
    child.stop = (signal) => child.kill(signal) && once(child, "exit");
    // Its threads run on until the signal has been taken.
    const tasks = `/proc/${child.pid}/task`;
    const isStopped = (task) => readFileSync(`${tasks}/${task}/stat`, "utf8").includes(") T ");
    child.freeze = () => child.kill("SIGSTOP") && until(() => readdirSync(tasks).every(isStopped));
    await until(() => child.log.includes(ready));
    return child;
  }

  /** After the first time, on the same port and with the same storage. */
  async startServer() {
    const words = ["-a", "127.0.0.1", "-p", this.port, "-js", "-sd", ".", "-c", "nats.conf"];
    this.server = await this.run("nats-server", words, "is ready");
    this.port = /client connections on \S+:(\d+)/.exec(this.server.log)[1];
    this.url = `nats://127.0.0.1:${this.port}`;
  }

  /** Another way to the server, which can stop passing on what the server sends. */
  async relay(t) {
    const pairs = [];
    const relay = createServer((near) => {
      const far = createConnection(Number(this.port), "127.0.0.1");
      near.pipe(far).pipe(near);
      for (const each of [near, far]) each.on("error", () => each.destroy());
      pairs.push([near, far]);
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    t.after(() => {
      relay.close();
      for (const each of pairs.flat()) each.destroy();
    });
    const dropReplies = () => pairs.forEach(([near, far]) => far.unpipe(near));
    return { port: relay.address().port, dropReplies };
  }

  async join(lease = "60") {
    const places = ["--assets", join(ROOT, "examples"), "--listen", "tcp://127.0.0.1:0"];
    const nats = ["--nats", this.url, "--nats-lease", lease, "--save-every", "1000"];
    const words = ["serve", "world.lua", "--paused", ...places, ...nats];
    const daemon = await this.run(PROGRAM, words, "joined the fleet");
    daemon.address = /listening on (\S+)/.exec(daemon.log)[1];
    return daemon;
  }

  async connect(options, address = this.url) {
    this.clients.push(await connect(address, options));
    return this.clients.at(-1);
  }
}
