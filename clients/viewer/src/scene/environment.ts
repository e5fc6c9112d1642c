import {
  Color,
  DirectionalLight,
  Group,
  HemisphereLight,
  Mesh,
  MeshBasicMaterial,
  PlaneGeometry,
  RingGeometry,
  ShadowMaterial,
  Vector3,
  type Box3,
} from "three";

import { Grid } from "./grid.js";

export const BACKGROUND = new Color("#232934");
const TO_THE_SUN = new Vector3(-0.45, 1, 0.65).normalize();
const SHADOW_TEXELS = 2048;
/** Metres above a level, so that the two do not flicker. */
const RING_LIFT = 0.005;

/** The floor and the lights. They travel with the camera's target, and scale with its distance. */
export class Environment {
  readonly group = new Group();
  /** 1 lights the front of models that face +Z, and -1 of those that face -Z. */
  side = 1;
  /** False where levels take its place. */
  hasFloor = true;
  private readonly sun = new DirectionalLight("#fff3e2", 2.6);
  private readonly grid = new Grid();
  private readonly shadows = new Mesh(
    new PlaneGeometry().rotateX(-Math.PI / 2),
    new ShadowMaterial({ opacity: 0.45, depthWrite: false }),
  );
  private readonly ring = new Mesh(
    new RingGeometry(0.95, 1, 64).rotateX(-Math.PI / 2),
    new MeshBasicMaterial({ color: "#53d1b6", transparent: true, depthWrite: false }),
  );
  private floorHeight = 0;

  constructor() {
    const rim = new DirectionalLight("#b8d0ff", 1.3);
    rim.position.set(1, 0.5, -0.8);
    this.sun.castShadow = this.shadows.receiveShadow = true;
    this.sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
    this.sun.shadow.radius = 2;
    [this.grid, this.shadows, this.ring].forEach((layer, i) => (layer.renderOrder = i - 3));
    this.group.add(this.grid, this.shadows, this.ring, this.sun, this.sun.target, rim);
    this.group.add(new HemisphereLight("#e6eeff", "#8a837c", 1.8));
  }

  /** The floor is at 0, unless that would cut through a model built around its origin. */
  fitFloor({ min, max }: Box3): void {
    this.floorHeight = min.y < -0.15 * (max.y - min.y) ? min.y : 0;
  }

  surround(target: Vector3, distance: number): void {
    const centre = target.clone().setY(this.floorHeight);
    this.grid.visible = this.shadows.visible = this.hasFloor;
    this.grid.surround(centre, distance);
    this.shadows.position.copy(centre);
    this.shadows.scale.setScalar(4 * distance);
    this.aimSun(target, distance);
  }

  /** A ring on the floor, around the selected actor. */
  mark(ring: { centre: Vector3; radius: number } | undefined): void {
    this.ring.visible = ring !== undefined;
    if (!ring) return;
    this.ring.position
      .copy(ring.centre)
      .setY(this.hasFloor ? this.floorHeight : ring.centre.y + RING_LIFT);
    this.ring.scale.setScalar(ring.radius);
  }

  private aimSun(target: Vector3, reach: number): void {
    this.sun.target.position.copy(target);
    const toTheSun = TO_THE_SUN.clone().multiply(new Vector3(this.side, 1, this.side));
    this.sun.position.copy(target).addScaledVector(toTheSun, 2 * reach);
    const { shadow } = this.sun;
    const sides = { left: -reach, right: reach, bottom: -reach, top: reach };
    Object.assign(shadow.camera, sides, { near: 0, far: 4 * reach }).updateProjectionMatrix();
    shadow.normalBias = (5 * reach) / SHADOW_TEXELS;
  }
}
