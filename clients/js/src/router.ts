import { Characters } from "./characters.js";
import type { Connection, Notice } from "./connection.js";
import type { SubscribeParams } from "./methods.js";
import type { Subscription } from "./subscription.js";
import { subscriptionOf } from "./wire/decoder.js";

/** Brings each frame and notification to its subscription. */
export class Router {
  readonly subscriptions = new Set<Subscription>();
  readonly characters = new Characters();
  /** A first frame arrives before the reply that says whose it is. */
  private readonly unclaimed = new Map<number | undefined, Uint8Array>();
  private awaitedReplies = 0;

  async subscribe(
    connection: Connection,
    params: SubscribeParams,
    started: (id: number, firstMessage?: Uint8Array) => void,
  ): Promise<void> {
    this.awaitedReplies++;
    try {
      await connection.call(["subscribe", params, { acknowledges: true }], (result) => {
        const { subscription } = result as { subscription: number };
        started(subscription, this.unclaimed.get(subscription));
      });
    } finally {
      if (--this.awaitedReplies === 0) this.unclaimed.clear();
    }
  }

  /** False if it is too short to say whose it is. */
  deliverFrame(message: Uint8Array): boolean {
    const id = subscriptionOf(message);
    if (id === undefined) return false;
    const owner = [...this.subscriptions].find((each) => each.id === id);
    if (owner) owner.receive(message);
    else if (this.awaitedReplies) this.unclaimed.set(id, message);
    return true;
  }

  /** One that names no subscription is for all in its world. */
  deliverNotice(method: string, params: Notice): void {
    for (const each of [...this.subscriptions]) {
      const isAddressed =
        "subscription" in params ? params.subscription === each.id : params.world === each.world;
      if (isAddressed) each.notify(method, params);
    }
  }
}
