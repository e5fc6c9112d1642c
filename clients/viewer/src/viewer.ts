import { ConnectionError, RpcError, type Client, type Frame, type Subscription } from "animd";
import { Cast, watch, watchCrowd, type Crowd } from "animd/three";

import { addressOf, HAS_RECIPES, IS_CROWD } from "./crowd.js";
import { Inspector } from "./inspector.js";
import { ActorList } from "./panels/actors.js";
import type { Banners } from "./panels/banners.js";
import { EventLog } from "./panels/events.js";
import { Header } from "./panels/header.js";
import { Scrubber } from "./panels/scrubber.js";
import { setUpTools } from "./panels/tools.js";
import { Renderer } from "./scene/renderer.js";
import { repeat } from "./sleep.js";

const POLL_SECONDS = 0.1;
const WORLD_LIST_SECONDS = 1;

/** Keeps the scene and the panels on one world and one actor. */
export class Viewer {
  cast?: Cast | Crowd;
  private readonly renderer?: Renderer;
  private readonly inspector: Inspector;
  private readonly scrubber: Scrubber;
  private readonly actors = new ActorList((name) => this.select(name));
  private readonly events = new EventLog();
  private readonly header = new Header({
    chooseWorld: (world) => this.attempt(this.chooseWorld(world)),
    setPaused: (paused) => this.attempt(this.setPaused(paused)),
    step: () => this.attempt(this.step()),
  });
  private world = new URLSearchParams(location.search).get("world") ?? "main";
  private selected?: string;
  /** Counts the choices of a world, so that a slow one does not replace a later one. */
  private choices = 0;

  constructor(
    readonly client: Client,
    private readonly banners: Banners,
  ) {
    this.inspector = new Inspector(client, (action) => this.attempt(action));
    this.scrubber = new Scrubber(
      client,
      (actors) => this.renderer?.showSwitches(actors),
      (action) => this.attempt(action),
    );
    try {
      this.renderer = new Renderer((name) => this.select(name));
      setUpTools(this.renderer);
    } catch (error) {
      banners.show("graphics", error);
    }
    client.on("disconnected", (error) => {
      // A daemon that is stopping destroys its worlds first, which is no news of its own.
      banners.hide("world");
      banners.show("connection", error);
    });
    client.on("connected", () => banners.clear());
    void repeat(WORLD_LIST_SECONDS, () => this.listWorlds().catch(ignoreRace));
    void repeat(POLL_SECONDS, () => this.poll().catch(ignoreRace));
  }

  private attempt(action: Promise<unknown>): void {
    action.then(
      () => this.banners.hide("request"),
      (error) => this.banners.show("request", error),
    );
  }

  private async listWorlds(): Promise<void> {
    // A player has one world, and may not ask for more.
    const { world: own } = await this.client.call("hello");
    const worlds = own === undefined ? (await this.client.call("world.list")).worlds : [own];
    const world = worlds.includes(this.world) ? this.world : worlds.at(0);
    if (world !== undefined && (!this.cast || world !== this.world)) await this.chooseWorld(world);
    this.header.showWorlds(worlds, this.world);
  }

  private async chooseWorld(world: string): Promise<void> {
    const choice = ++this.choices;
    this.world = world;
    const options = { world, states: true };
    const cast = await (IS_CROWD
      ? watchCrowd(this.client, options)
      : watch(this.client, { ...options, format: HAS_RECIPES ? "recipe" : undefined }));
    if (choice !== this.choices) return cast.close();
    this.leaveWorld();
    this.cast = cast;
    this.renderer?.show(cast);
    this.banners.clear();
    this.events.clear();
    this.inspector.forget();
    (cast as Pick<Crowd, "on">).on("error", (error) => this.banners.show("model", error));
    if (cast instanceof Cast) cast.on("hair", (frame) => this.header.countBytes(frame.size));
    this.listen(cast.subscription);
    document.title = `${world} · animd`;
    history.replaceState(null, "", addressOf(world, IS_CROWD));
  }

  private listen(subscription: Subscription): void {
    subscription.on("frame", (frame) => this.header.countBytes(frame.size));
    subscription.on("event", (event) => {
      this.events.add(event);
      if (event.name !== "script.error") return;
      this.banners.show("script", (event.data as { message: string }).message);
    });
    subscription.on("events.lost", ({ to, count }) => this.events.note(to, "events.lost", count));
    subscription.on("error", (error) => this.banners.show("stream", error));
    subscription.on("world.reload_failed", ({ message }) => this.banners.show("reload", message));
    subscription.on("world.reloaded", () => {
      this.events.note(subscription.latest?.tick ?? 0, "world.reloaded");
      this.reset();
    });
    subscription.on("resumed", () => this.reset());
    subscription.on("world.destroyed", () => {
      this.leaveWorld();
      this.banners.show("world", `'${subscription.world}' was destroyed.`);
    });
  }

  private leaveWorld(): void {
    this.cast?.close().catch(ignoreRace);
    this.cast = undefined;
    this.renderer?.show(undefined);
  }

  private reset(): void {
    this.banners.clear();
    this.inspector.forget();
  }

  private select(name: string | undefined): void {
    this.selected = name;
    this.renderer?.select(name);
    this.actors.select(name);
  }

  private showActors(frame: Frame | undefined): void {
    const names = frame?.actors.map((actor) => actor.name) ?? [];
    this.actors.show(names);
    // With no world the selection stands, since a restarted daemon may bring the actor back.
    if (frame && !names.some((name) => name === this.selected)) this.select(names.at(0));
  }

  private async poll(): Promise<void> {
    const subscription = this.cast?.subscription;
    this.showActors(subscription?.latest);
    this.events.flush();
    this.header.showBandwidth();
    if (!subscription) return this.inspector.clear();
    const { world } = subscription;
    const stats = await this.client.call("world.stats", { world });
    this.header.showStats(stats);
    const withSwitches = this.renderer?.options.has("Hitboxes") ?? false;
    if (this.cast instanceof Cast) await this.scrubber.refresh(this.cast, stats, withSwitches);
    if (this.selected === undefined) return this.inspector.clear();
    const state = await this.inspector.refresh({ world, actor: this.selected }, stats.time);
    this.renderer?.showState(state);
  }

  private async setPaused(paused: boolean): Promise<void> {
    await this.client.call(paused ? "world.pause" : "world.resume", { world: this.world });
  }

  private async step(): Promise<void> {
    const { world } = this;
    await this.client.batch([
      ["world.pause", { world }],
      ["world.step", { world }],
    ]);
  }
}

/** A poll may ask about an actor, world or daemon that has just gone. The next one will know. */
function ignoreRace(error: unknown): void {
  if (!(error instanceof RpcError || error instanceof ConnectionError)) console.error(error);
}
