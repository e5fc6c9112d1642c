// The viewer's other mode, in which actors are instances that are skinned from a baked texture.
import type { Crowd } from "animd/three";
import { Box3, Vector3 } from "three";

export const IS_CROWD = new URLSearchParams(location.search).has("crowd");

/** The page evaluates poses itself. A crowd has none to evaluate. */
export const HAS_RECIPES = new URLSearchParams(location.search).has("recipes");

export function addressOf(world: string, isCrowd: boolean): string {
  const parts = [
    world !== "main" && `world=${encodeURIComponent(world)}`,
    isCrowd && "crowd",
    HAS_RECIPES && "recipes",
  ];
  return location.pathname + (parts.some(Boolean) ? `?${parts.filter(Boolean).join("&")}` : "");
}

export function toggleCrowd(): void {
  location.assign(
    addressOf(new URLSearchParams(location.search).get("world") ?? "main", !IS_CROWD),
  );
}

/** A box for each actor: its model's at rest, at the actor's position. */
export function crowdBounds({ instances, subscription }: Crowd): Box3[] {
  return [...instances].flatMap(([character, { model }]) => {
    const box = new Box3().setFromObject(model.scene);
    for (const corner of [box.min, box.max]) corner.multiplyScalar(model.description.scale);
    return (subscription.latest?.actors ?? [])
      .filter(({ rig }) => rig.character === character)
      .map(({ position }) => box.clone().translate(new Vector3(...position)));
  });
}
