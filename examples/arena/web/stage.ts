// The renderer, and a camera that looks over a fighter's shoulder.
import { Euler, PerspectiveCamera, Scene, Vector3, WebGLRenderer } from "three";
import { CSS2DRenderer } from "three/addons/renderers/CSS2DRenderer.js";

import { byId } from "./dom";
import type { Level, Point } from "./messages";
import { buildScenery } from "./scenery";

const UP = new Vector3(0, 1, 0);
const BOOM = 4.4;
/** Looking up shortens the boom, so that the camera stays above the parapet and the low blocks. */
const LOWEST = 1.15;

export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(58, 1, 0.1, 200);
  /** In radians of roll. It dies away by itself, and never moves the crosshair. */
  shake = 0;
  private readonly renderer = new WebGLRenderer({ canvas: byId("view"), antialias: true });
  private readonly labels = new CSS2DRenderer({ element: byId("labels") });

  constructor(level: Level) {
    buildScenery(this.scene, level);
    this.renderer.shadowMap.enabled = true;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 1.5));
    onresize = () => this.resize();
    this.resize();
  }

  /** The crosshair lies on the line that the server gives a shot: through the shoulder. */
  follow(feet: Vector3, shoulder: Point, aim: { yaw: number; pitch: number }, dt: number): void {
    const pivot = new Vector3(...shoulder).applyAxisAngle(UP, aim.yaw).add(feet);
    const roll = this.shake * Math.sin(performance.now() / 14);
    this.shake *= Math.exp(-9 * dt);
    this.camera.setRotationFromEuler(new Euler(aim.pitch, aim.yaw + Math.PI, roll, "YXZ"));
    this.camera.position.copy(pivot);
    const room = aim.pitch > 0 ? (pivot.y - LOWEST) / Math.sin(aim.pitch) : BOOM;
    this.camera.translateZ(Math.min(BOOM, room));
  }

  render(): void {
    this.renderer.render(this.scene, this.camera);
    this.labels.render(this.scene, this.camera);
  }

  private resize(): void {
    this.renderer.setSize(innerWidth, innerHeight);
    this.labels.setSize(innerWidth, innerHeight);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }
}
