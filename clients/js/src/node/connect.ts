import { connect, type NetConnectOpts } from "node:net";
import NodeWebSocket from "ws";

import type { FleetAddress, NatsConnection } from "../fleet/nats.js";
import type { OpenLink, Link, LinkListener } from "../link.js";
import { isWebAddress, linkWebSocket, webSocketUrl } from "../websocket.js";
import { frameMessage, MAX_MESSAGE, Splitter } from "./framing.js";

export const DEFAULT_ADDRESS: string = "tcp://127.0.0.1:7420";

function socketOptions(address: string): NetConnectOpts {
  if (address.startsWith("unix:")) return { path: address.slice("unix:".length) };
  const match = /^tcp:\/\/\[?(.+?)\]?:(\d+)$/.exec(address);
  if (!match)
    throw new TypeError(
      `bad address '${address}': write unix:PATH, tcp://HOST:PORT or http://HOST:PORT`,
    );
  const [, host, port] = match;
  return { host, port: Number(port), noDelay: true, keepAlive: true, keepAliveInitialDelay: 10000 };
}

function linkSocket(options: NetConnectOpts, listener: LinkListener): Link {
  const socket = connect(options);
  const splitter = new Splitter((message) => listener.received(message));
  socket.on("connect", () => listener.opened());
  socket.on("data", (chunk) => {
    if (!splitter.add(chunk)) listener.closed("the daemon sent a message that is too long");
  });
  socket.on("error", (error) =>
    listener.closed(error.message || String((error as NodeJS.ErrnoException).code)),
  );
  socket.on("close", () => listener.closed("the daemon hung up"));
  return {
    send: (message) => void socket.write(frameMessage(message)),
    // What was sent without waiting for its reply still goes out.
    close: () => (socket.connecting ? void socket.destroy() : socket.destroySoon()),
  };
}

/** The package is optional, so it is loaded only now. */
export async function openNats(fleet: FleetAddress, options: object): Promise<NatsConnection> {
  const nats = await import("@nats-io/transport-node").catch(() => {
    throw new Error("a NATS address needs a package: npm install @nats-io/transport-node");
  });
  const reconnection = { maxReconnectAttempts: -1, reconnectTimeWait: 200 };
  // A silent server is left within two seconds.
  const patience = { pingInterval: 400, maxPingOut: 4, timeout: 2000 };
  const tls = fleet.secure ? {} : undefined;
  return nats.connect({ ...reconnection, ...patience, tls, ...options, servers: fleet.servers });
}

export const openLink: OpenLink = (address, listener) => {
  if (!isWebAddress(address)) return linkSocket(socketOptions(address), listener);
  const socket = new NodeWebSocket(webSocketUrl(address), { maxPayload: MAX_MESSAGE });
  return linkWebSocket(socket as unknown as WebSocket, listener);
};
