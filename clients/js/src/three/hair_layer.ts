import { Vector3, type Color, type Object3D } from "three";

import type { Client } from "../client.js";
import type { Frame } from "../frame.js";
import { DEFAULT_HAIR_LOOK, type Hair, type HairLook } from "../hair.js";
import type { HairDescription } from "../results.js";
import type { SubscribeOptions, Subscription } from "../subscription.js";
import type { Figure } from "./figure.js";
import { HairMesh } from "./hair_mesh.js";

/** The stream's `share`, `rate` and `precision`, and a look that overrides the script's. */
export type HairOptions = Pick<SubscribeOptions, "share" | "rate" | "precision"> &
  Partial<HairLook>;

/** Highlights follow the directions of segments, which need finer points than their places do. */
const PRECISION = 0.00025;
/** Unless the script gives `followers`, a head gets about this many strands. */
const STRANDS = 16000;
const MAX_FOLLOWERS = 15;

function meshFor(hair: Hair, part: HairDescription, options: HairOptions, color: Color): HairMesh {
  const filling = Math.min(Math.floor(STRANDS / part.strands), MAX_FOLLOWERS);
  // With a share of the guides, each stands in for more.
  const strands = part.strands * (1 + (part.followers ?? filling));
  const look = {
    ...DEFAULT_HAIR_LOOK,
    followers: Math.max(Math.round(strands / hair.strandCount) - 1, 0),
    samples: Math.max(Math.ceil(1.5 * hair.points), 8),
    width: part.width ?? DEFAULT_HAIR_LOOK.width,
    ...options,
  };
  const mesh = new HairMesh(hair, look, color);
  // The figure's own object, so that a later change to it shows.
  mesh.material.color = color;
  return mesh;
}

/** Hair is in metres, whatever the units of the joint that it is on. */
function attach(mesh: HairMesh, figure: Figure): void {
  const joint = figure.joints.get(mesh.hair.joint) ?? figure;
  const size = new Vector3(1, 1, 1).multiply(figure.scale);
  for (let above: Object3D | null = joint; above && above !== figure; above = above.parent) {
    size.multiply(above.scale);
  }
  mesh.scale.setScalar(mesh.hair.scale).divide(size);
  if (mesh.parent !== joint) joint.add(mesh);
}

/** Attaches hair to the figures of a Cast. It subscribes once one has any that must be streamed. */
export class HairLayer {
  private subscription?: Subscription;
  private hasAsked = false;

  constructor(
    private readonly client: Client,
    private readonly poses: Subscription,
    private readonly options: HairOptions,
    private readonly listener: { arrived(frame: Frame): void; failed(error: unknown): void },
  ) {
    poses.on("moved", ({ position, radius }) => {
      this.subscription?.move(position, radius).catch((error) => listener.failed(error));
    });
    poses.on("listed", (names, isAdded) => this.list(names, isAdded));
    poses.on("closed", () => void this.subscription?.close().catch(() => undefined));
  }

  /** @param poses The frame that is drawn. One of recipes has its cosmetic hair. */
  update(figures: ReadonlyMap<string, Figure>, poses: Frame): void {
    const own = poses.hair ?? [];
    const streamed = (this.subscription?.timeline.at(poses.time)?.hair ?? []).filter(
      ({ id, part }) => !own.some((hair) => hair.id === id && hair.part === part),
    );
    for (const hair of [...own, ...streamed]) {
      const figure = figures.get(hair.actor);
      const part = figure?.description.parts.find(
        ({ name, kind }) => name === hair.part && kind === "hair",
      );
      if (!figure || part?.kind !== "hair") continue;
      let mesh = figure.hair.get(hair.part);
      if (!mesh?.fits(hair)) {
        mesh?.discard();
        mesh = meshFor(hair, part, this.options, figure.hairColor(hair.part));
        figure.hair.set(hair.part, mesh);
      }
      if (mesh.hair !== hair) mesh.show(hair);
      attach(mesh, figure);
    }
  }

  addFigure({ description }: Figure): void {
    const hasRecipes = this.poses.params.format === "recipe";
    const isStreamed = description.parts.some(
      (part) => part.kind === "hair" && !(hasRecipes && part.cosmetic),
    );
    if (this.hasAsked || !isStreamed) return;
    this.hasAsked = true;
    this.subscribe().catch((error) => {
      this.hasAsked = false;
      this.listener.failed(error);
    });
  }

  private list(names: readonly string[], isAdded: boolean): void {
    this.subscription?.[isAdded ? "add" : "remove"](...names).catch((error) =>
      this.listener.failed(error),
    );
  }

  private async subscribe(): Promise<void> {
    const { world, actors, near } = this.poses.params;
    const { share, rate = this.poses.params.rate, precision = PRECISION } = this.options;
    const params = { world, actors, near, share, rate, precision, events: false };
    const subscription = await this.client.subscribe({ ...params, format: "hair" });
    if (this.poses.isClosed) return subscription.close();
    this.subscription = subscription;
    for (const [name, isAdded] of this.poses.listed) this.list([name], isAdded);
    subscription.on("frame", (frame) => this.listener.arrived(frame));
  }
}
