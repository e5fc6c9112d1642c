import type { Dial } from "../link.js";
import { isWebAddress, linkWebSocket, webSocketUrl } from "../websocket.js";

export const DEFAULT_ADDRESS: string = "http://127.0.0.1:7421";

export const dial: Dial = (address, listener) => {
  if (!isWebAddress(address)) throw new TypeError("a browser needs the daemon's http:// address");
  return linkWebSocket(new WebSocket(webSocketUrl(address)), listener);
};
