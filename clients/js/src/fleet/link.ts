// Shows a fleet as one daemon, so that the rest of the client needs to know nothing of NATS.
import { openNats } from "#dial";
import { asError, RpcError } from "../errors.js";
import type { Link, LinkListener, Message } from "../link.js";
import type { SubscribeParams } from "../methods.js";
import { Caller, WRONG_STATE } from "./caller.js";
import { Follower } from "./follower.js";
import { type NatsConnection, parseFleetAddress, parseJson, textOf } from "./nats.js";

interface Request {
  id: number;
  method: string;
  params: SubscribeParams & { subscription?: number };
}

/** The request's id and the world, from the header of a bulk message. */
function readBulk(message: Uint8Array): [id: number, world: string] {
  const id = new DataView(message.buffer, message.byteOffset).getUint32(4, true);
  const isLong = message[8] > 127;
  const [start, size] = isLong ? [10, message[8] - 128 + 128 * message[9]] : [9, message[8]];
  return [id, textOf(message.subarray(start, start + size))];
}

export class FleetLink implements Link {
  private readonly followers = new Map<number | undefined, Follower>();
  private caller?: Caller;
  private ownConnection?: NatsConnection;
  private lastSubscription = 0;
  private isClosed = false;

  /** `nats` is a connection, which stays open afterwards, or the options to make one with. */
  constructor(
    address: string,
    private readonly listener: LinkListener,
    nats: NatsConnection | object = {},
  ) {
    const fleet = parseFleetAddress(address);
    const opening =
      "publish" in nats
        ? Promise.resolve(nats)
        : openNats(fleet, nats).then((made) => (this.ownConnection = made));
    opening
      .then((connection) => this.run(connection, fleet.name))
      .catch((error) => listener.closed(asError(error).message));
  }

  send(message: Message): void {
    if (typeof message !== "string") {
      const [id, world] = readBulk(message);
      return this.inTurn(world, [id], (caller) => this.passOn(caller, ["bulk"], world, message));
    }
    const parsed = JSON.parse(message) as Request | Request[];
    const requests = [parsed].flat();
    const world = requests[0].params.world ?? "main";
    const [ids, methods] = [requests.map(({ id }) => id), requests.map(({ method }) => method)];
    this.inTurn(world, ids, (caller) => {
      // The fleet would take a request without a world to be about that of the subject.
      if (requests.some(({ params }) => (params.world ?? "main") !== world)) {
        throw new RpcError("through NATS, a batch is about one world", WRONG_STATE);
      }
      if (!methods.some((method) => /^(un)?subscri/.test(method))) {
        return this.passOn(caller, methods, world, message);
      }
      if (!Array.isArray(parsed)) return this.changeSubscription(caller, parsed);
      throw new RpcError("through NATS, a batch cannot change subscriptions", WRONG_STATE);
    });
  }

  close(): void {
    this.isClosed = true;
    for (const follower of this.followers.values()) follower.end();
    this.caller?.abandon("the client was closed");
    void this.ownConnection?.close();
  }

  private async run(connection: NatsConnection, fleet: string): Promise<void> {
    if (this.isClosed) return this.close();
    const caller = (this.caller = new Caller(connection, fleet));
    void connection.closed().then(() => this.listener.closed("the connection to NATS has ended"));
    this.listener.opened();
    for await (const { type, error } of connection.status()) {
      if (this.isClosed) break;
      if (type === "disconnect") caller.abandon("lost the connection to NATS");
      else if (error) caller.abandon(error.message);
    }
  }

  private inTurn(world: string, ids: number[], task: (caller: Caller) => Promise<void>): void {
    const { caller } = this;
    const run = async () => (this.isClosed || !caller ? undefined : task(caller));
    caller?.inTurn(world, run).catch((failure) => {
      const { message, code = WRONG_STATE } = asError(failure) as Partial<RpcError>;
      this.listener.received(JSON.stringify(ids.map((id) => ({ id, error: { code, message } }))));
    });
  }

  private async passOn(caller: Caller, methods: string[], world: string, message: Message) {
    const reply = await caller.call(caller.route(methods, world), message);
    const text = textOf(reply.data);
    const { id, error } = parseJson<{ id?: unknown; error?: RpcError }>(text) ?? {};
    if (error && id === null) throw new RpcError(error.message, error.code);
    this.listener.received(text);
  }

  private async changeSubscription(caller: Caller, { id, method, params }: Request) {
    const subscription = method === "subscribe" ? ++this.lastSubscription : params.subscription;
    const reply = () => this.listener.received(JSON.stringify({ id, result: { subscription } }));
    const deliver = (message: Message) => this.listener.received(message);
    if (method === "subscribe") {
      this.followers.set(
        subscription,
        new Follower(caller, this.lastSubscription, params, deliver),
      );
    }
    const follower = this.followers.get(subscription);
    if (!follower) throw new RpcError(`there is no subscription ${subscription}`, -32602);
    if (method === "subscription.update") return follower.move(params.near).then(reply);
    const forget = () => {
      follower.end();
      this.followers.delete(subscription);
    };
    if (method === "unsubscribe") {
      forget();
      return reply();
    }
    await follower.start(reply).catch((error) => {
      forget();
      throw error;
    });
  }
}
