// Shows a fleet as one daemon, so that the rest of the client needs to know nothing of NATS.
import { openNats } from "#connect";
import { asError, RpcError } from "../errors.js";
import type { Link, LinkListener, Message } from "../link.js";
import type { SubscribeParams } from "../methods.js";
import { FleetClient, WorldGone, WRONG_STATE } from "./fleet_client.js";
import { FleetSubscription } from "./fleet_subscription.js";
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
  private readonly subscriptions = new Map<number | undefined, FleetSubscription>();
  private client?: FleetClient;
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
      return this.enqueue(world, [id], (client) => this.forward(client, ["bulk"], world, message));
    }
    const parsed = JSON.parse(message) as Request | Request[];
    const requests = [parsed].flat();
    const world = requests[0].params.world ?? "main";
    const [ids, methods] = [requests.map(({ id }) => id), requests.map(({ method }) => method)];
    this.enqueue(world, ids, (client) => {
      // The fleet would take a request without a world to be about that of the subject.
      if (requests.some(({ params }) => (params.world ?? "main") !== world)) {
        throw new RpcError("through NATS, a batch is about one world", WRONG_STATE);
      }
      if (!methods.some((method) => /^(un)?subscri/.test(method))) {
        return this.forward(client, methods, world, message).catch((error) => {
          // The world that a lost reply to world.destroy was about is not there to repeat it.
          if (!(error instanceof WorldGone) || methods.join() !== "world.destroy") throw error;
          this.listener.received(JSON.stringify({ id: ids[0], result: {} }));
        });
      }
      if (!Array.isArray(parsed)) return this.changeSubscription(client, parsed);
      throw new RpcError("through NATS, a batch cannot change subscriptions", WRONG_STATE);
    });
  }

  close(): void {
    this.isClosed = true;
    for (const fleetSubscription of this.subscriptions.values()) fleetSubscription.end();
    this.client?.abandon("the client was closed");
    void this.ownConnection?.close();
  }

  private async run(connection: NatsConnection, fleet: string): Promise<void> {
    if (this.isClosed) return this.close();
    const client = (this.client = new FleetClient(connection, fleet));
    void connection.closed().then(() => this.listener.closed("the connection to NATS has ended"));
    this.listener.opened();
    for await (const { type, error } of connection.status()) {
      if (this.isClosed) break;
      if (type === "disconnect" || type === "reconnect") client.setConnected(type === "reconnect");
      else if (error) client.abandon(error.message);
    }
  }

  private enqueue(
    world: string,
    ids: number[],
    task: (client: FleetClient) => Promise<void>,
  ): void {
    const { client } = this;
    const run = async () => (this.isClosed || !client ? undefined : task(client));
    client?.enqueue(world, run).catch((failure) => {
      const { message, code = WRONG_STATE } = asError(failure) as Partial<RpcError>;
      this.listener.received(JSON.stringify(ids.map((id) => ({ id, error: { code, message } }))));
    });
  }

  private async forward(client: FleetClient, methods: string[], world: string, message: Message) {
    const reply = await client.call(client.route(methods, world), message);
    const text = textOf(reply.data);
    const { id, error } = parseJson<{ id?: unknown; error?: RpcError }>(text) ?? {};
    if (error && id === null) throw new RpcError(error.message, error.code);
    this.listener.received(text);
  }

  private async changeSubscription(client: FleetClient, { id, method, params }: Request) {
    const subscription = method === "subscribe" ? ++this.lastSubscription : params.subscription;
    const reply = () => this.listener.received(JSON.stringify({ id, result: { subscription } }));
    const deliver = (message: Message) => this.listener.received(message);
    if (method === "subscribe") {
      this.subscriptions.set(
        subscription,
        new FleetSubscription(client, this.lastSubscription, params, deliver),
      );
    }
    const fleetSubscription = this.subscriptions.get(subscription);
    if (!fleetSubscription) throw new RpcError(`there is no subscription ${subscription}`, -32602);
    if (method === "subscription.update") {
      if (["actors", "add", "remove", "tiers"].some((name) => name in params) || !params.near)
        throw new RpcError("in a fleet, subscription.update changes only 'near'", -32602);
      return fleetSubscription.move(params.near).then(reply);
    }
    const forget = () => {
      fleetSubscription.end();
      this.subscriptions.delete(subscription);
    };
    if (method === "unsubscribe") {
      forget();
      return reply();
    }
    await fleetSubscription.start(reply).catch((error) => {
      forget();
      throw error;
    });
  }
}
