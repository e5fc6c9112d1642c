// What the client does when the other end misbehaves.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";

import { connect, DecodeError } from "animd";

import { Splitter } from "../dist/node/framing.js";
import { until } from "./support/daemon.js";
import { listen } from "./support/listener.js";
import { VECTORS } from "./support/vectors.js";

const [KEY, DELTA] = VECTORS.get("packed_motion.json").map((step) => step.message);

function framed(message) {
  return Buffer.concat([Buffer.of(0), Buffer.from(Uint32Array.of(message.length).buffer), message]);
}

function frameFor(subscription, message) {
  const bytes = framed(message);
  bytes.writeUInt32LE(subscription, 5 + 4);
  return bytes;
}

/** `answer` gets each request but hello, and a function that makes its reply. */
async function connectToMock(t, answer, options) {
  const server = createServer((socket) => {
    const lines = createInterface(socket).on("error", () => {});
    lines.on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const reply = (result) => Buffer.from(`${JSON.stringify({ id, result })}\n`);
      socket.write(Buffer.concat(method === "hello" ? [reply({})] : answer(method, reply)));
    });
  });
  const client = await connect(`tcp://${await listen(t, server)}`, options);
  t.after(() => client.close());
  return client;
}

describe("a faulty peer", { timeout: 60000 }, () => {
  test("a bad frame is reported, and the subscription starts again", async (t) => {
    const methods = [];
    const client = await connectToMock(t, (method, reply) => {
      const subscription = methods.push(method);
      if (method !== "subscribe") return [reply({})];
      const next = subscription === 1 ? DELTA.subarray(0, -1) : DELTA;
      return [frameFor(subscription, KEY), reply({ subscription }), frameFor(subscription, next)];
    });
    const subscription = await client.subscribe();
    assert.ok((await subscription.next("error")) instanceof DecodeError);
    await until(() => !subscription.latest.isKey);
    assert.deepEqual(methods, ["subscribe", "unsubscribe", "subscribe"]);
  });

  test("what a later daemon may add is passed over", async (t) => {
    const notice = (method) =>
      Buffer.from(`${JSON.stringify({ method, params: { world: "main" } })}\n`);
    const client = await connectToMock(t, (method, reply) => {
      if (method === "subscribe") return [frameFor(1, KEY), reply({ subscription: 1, new: 1 })];
      const unknown = [framed(Buffer.of(99)), frameFor(1, Buffer.alloc(30, 99))];
      return [...unknown, notice("closed"), notice("world.new"), frameFor(1, DELTA), reply({})];
    });
    const subscription = await client.subscribe();
    const heard = [];
    for (const name of ["error", "closed", "world.new"])
      subscription.on(name, () => heard.push(name));
    client.on("error", () => heard.push("error"));
    await client.call("world.step");
    assert.deepEqual([heard, subscription.latest.isKey], [["world.new"], false]);
  });

  const RUBBISH = { text: "HTTP/1.1 400\n", JSON: "[null]\n", length: "\0\xff\xff\xff\xff" };
  for (const [what, bytes] of Object.entries(RUBBISH)) {
    test(`nonsensical ${what} fails the call, and the client connects again`, async (t) => {
      const client = await connectToMock(t, () => [Buffer.from(bytes, "latin1")]);
      await assert.rejects(client.call("world.list"), { name: "ConnectionError" });
      await client.next("connected");
    });
  }

  test("a call runs into the time-out, and its late reply is dropped", async (t) => {
    const [methods, held, options] = [[], [], {}];
    const answer = (method, reply) => {
      methods.push(method);
      held.push(reply({ method, subscription: 1 }));
      return method === "world.list" ? held.splice(0) : [];
    };
    const client = await connectToMock(t, answer, options);
    options.timeout = 0.01;
    await assert.rejects(client.call("world.get"), { name: "TimeoutError" });
    await assert.rejects(client.subscribe(), { name: "TimeoutError" });
    options.timeout = Infinity;
    assert.equal((await client.call("world.list")).method, "world.list");
    await until(() => methods.includes("unsubscribe"));
  });

  test("silence runs into the time-out", async (t) => {
    const address = `tcp://${await listen(t, createServer())}`;
    await assert.rejects(connect(address, { timeout: 0.05 }), /no answer in time/);
  });
});

test("a stream gives the same messages however it is cut into chunks", () => {
  const messages = ['{"a":"é"}', Buffer.of(10, 0, 10), Buffer.of(), "[1]", KEY];
  const stream = Buffer.concat(
    messages.map((each) => (typeof each === "string" ? Buffer.from(`${each}\n`) : framed(each))),
  );
  for (let size = 1; size <= stream.length; size++) {
    const found = [];
    const splitter = new Splitter((message) => found.push(message));
    for (let at = 0; at < stream.length; at += size) splitter.add(stream.subarray(at, at + size));
    assert.deepEqual(found, messages);
  }
});
