import type { Link, LinkListener } from "./link.js";

export function isWebAddress(address: string): boolean {
  return /^(http|ws)s?:\/\//.test(address);
}

export function webSocketUrl(address: string): string {
  return address.replace(/^http/, "ws");
}

export function linkWebSocket(socket: WebSocket, listener: LinkListener): Link {
  socket.binaryType = "arraybuffer";
  socket.onopen = () => listener.opened();
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
    listener.received(typeof data === "string" ? data : new Uint8Array(data));
  // Browsers do not give the reason.
  socket.onerror = (event: Event & { message?: string }) =>
    listener.closed(event.message ?? "the WebSocket failed");
  socket.onclose = () => listener.closed("the daemon hung up");
  return { send: (message) => socket.send(message), close: () => socket.close() };
}
