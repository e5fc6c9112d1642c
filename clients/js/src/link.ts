// What every transport offers.

/** JSON as text, or a binary message. */
export type Message = string | Uint8Array;

export interface Link {
  send(message: Message): void;
  close(): void;
}

export interface LinkListener {
  opened(): void;
  received(message: Message): void;
  /** May be called more than once, and without `opened`. */
  closed(reason: string): void;
}

export type OpenLink = (address: string, listener: LinkListener) => Link;
