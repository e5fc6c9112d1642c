import { MathUtils, PerspectiveCamera, Vector3, type Box3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import { unionOf } from "./bounds.js";

const FIRST_DIRECTION = new Vector3(0.4, 0.27, 1);
const MARGIN = 1.25;
const ZOOM_KEYS: Partial<Record<string, number>> = { "+": 0.85, "=": 0.85, "-": 1 / 0.85 };

function cornersOf({ min, max }: Box3): Vector3[] {
  return [min.x, max.x].flatMap((x) =>
    [min.y, max.y].flatMap((y) => [min.z, max.z].map((z) => new Vector3(x, y, z))),
  );
}

/** A camera that orbits a target, at whatever scale the models have. */
export class Orbit {
  readonly camera = new PerspectiveCamera(35);
  readonly target: Vector3;
  private readonly controls: OrbitControls;

  constructor(canvas: HTMLElement, moved: () => void) {
    this.camera.position.copy(FIRST_DIRECTION).setLength(6);
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.keyRotateSpeed = this.controls.keyPanSpeed = 12;
    this.controls.listenToKeyEvents(canvas);
    this.controls.addEventListener("change", moved);
    this.target = this.controls.target;
    canvas.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      const factor = ZOOM_KEYS[key];
      if (factor && !ctrlKey && !metaKey) this.lookAt(this.target, this.distance * factor);
    });
  }

  get distance(): number {
    return this.controls.getDistance();
  }

  /** Backs off along the present line of sight until every corner is in view. */
  frame(boxes: Box3[]): void {
    const centre = unionOf(boxes).getCenter(new Vector3());
    const toCamera = this.camera.quaternion.clone().invert();
    const slope = Math.tan(MathUtils.degToRad(this.camera.fov / 2)) / MARGIN;
    const distances = boxes.flatMap(cornersOf).map((corner) => {
      const { x, y, z } = corner.sub(centre).applyQuaternion(toCamera);
      return z + Math.max(Math.abs(x) / this.camera.aspect, Math.abs(y)) / slope;
    });
    this.lookAt(centre, distances.reduce((a, b) => Math.max(a, b), 0) || 3);
  }

  /** Goes round to the front of models that face +Z, for 1, or -Z, for -1. */
  face(side: number): void {
    const direction = FIRST_DIRECTION.clone().multiply(new Vector3(side, 1, side));
    this.camera.position.addVectors(this.target, direction.setLength(this.distance));
    this.controls.update();
  }

  shift(offset: Vector3): void {
    this.camera.position.add(offset);
    this.target.add(offset);
  }

  /** The depth range moves with the zoom, so that no scale runs out of precision. */
  prepare(): void {
    this.camera.near = this.distance / 50;
    this.camera.far = this.distance * 200;
    this.camera.updateProjectionMatrix();
  }

  private lookAt(target: Vector3, distance: number): void {
    const offset = this.camera.position.clone().sub(this.target).setLength(distance);
    this.camera.position.addVectors(target, offset);
    this.target.copy(target);
    this.controls.update();
  }
}
