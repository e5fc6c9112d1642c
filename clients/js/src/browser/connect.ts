import type { FleetAddress, NatsConnection } from "../fleet/nats.js";
import type { OpenLink } from "../link.js";
import { isWebAddress, linkWebSocket, webSocketUrl } from "../websocket.js";

export const DEFAULT_ADDRESS: string = "http://127.0.0.1:7421";

export const openNats: (fleet: FleetAddress, options: object) => Promise<NatsConnection> = () =>
  Promise.reject(new Error("in a browser, `nats` must be a connection that `wsconnect` has made"));

export const openLink: OpenLink = (address, listener) => {
  if (!isWebAddress(address))
    throw new TypeError(
      `a browser needs the daemon's http:// address, by default ${DEFAULT_ADDRESS}`,
    );
  return linkWebSocket(new WebSocket(webSocketUrl(address)), listener);
};
