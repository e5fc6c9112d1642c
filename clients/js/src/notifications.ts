// The params of each notification, apart from frames and events.

interface OfWorld {
  world: string;
  tick: number;
}

export interface Notifications {
  /** This client read too slowly for the events of these ticks. */
  "events.lost": { world: string; subscription: number; from: number; to: number; count: number };
  /** Characters may have changed. */
  "world.reloaded": OfWorld;
  "world.reload_failed": OfWorld & { message: string };
  "world.restored": OfWorld;
  /** A fleet's world is on another daemon. Unless `exact`, it has gone back to its save at `tick`. */
  "world.moved": OfWorld & { exact: boolean };
  /** Or the daemon is stopping. A subscription starts again with the next connection. */
  "world.destroyed": { world: string };
}
