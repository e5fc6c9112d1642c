import {
  BufferAttribute,
  BufferGeometry,
  Group,
  LineBasicMaterial,
  LineSegments,
  Points,
  PointsMaterial,
  Vector3,
  type Color,
  type Quaternion,
} from "three";

const CIRCLE_SEGMENTS = 32;
const OVER_THE_SCENE = {
  vertexColors: true,
  depthTest: false,
  transparent: true,
  fog: false,
  toneMapped: false,
};

/** Coloured vertices that are rewritten for each render. */
class Vertices {
  readonly geometry = new BufferGeometry();
  private count = 0;

  constructor() {
    this.allocate(1024);
  }

  add(point: Vector3, color: Color): void {
    if (this.count === this.geometry.getAttribute("position").count) this.allocate(2 * this.count);
    this.geometry.getAttribute("position").setXYZ(this.count, point.x, point.y, point.z);
    this.geometry.getAttribute("color").setXYZ(this.count++, color.r, color.g, color.b);
  }

  finish(): void {
    this.geometry.setDrawRange(0, this.count);
    for (const attribute of Object.values(this.geometry.attributes)) attribute.needsUpdate = true;
    this.count = 0;
  }

  private allocate(capacity: number): void {
    this.geometry.dispose();
    for (const name of ["position", "color"]) {
      const numbers = new Float32Array(3 * capacity);
      if (this.count) numbers.set(this.geometry.getAttribute(name).array);
      this.geometry.setAttribute(name, new BufferAttribute(numbers, 3));
    }
  }
}

/** Draws lines and dots in world space, over everything else. */
export class DebugDraw {
  readonly group = new Group();
  private readonly lines = new Vertices();
  private readonly dots = new Vertices();

  constructor() {
    const dotMaterial = new PointsMaterial({ ...OVER_THE_SCENE, size: 4, sizeAttenuation: false });
    this.group.add(
      new LineSegments(this.lines.geometry, new LineBasicMaterial(OVER_THE_SCENE)),
      new Points(this.dots.geometry, dotMaterial),
    );
    for (const child of this.group.children) {
      child.frustumCulled = false;
      child.renderOrder = 10;
    }
  }

  dot(point: Vector3, color: Color): void {
    this.dots.add(point, color);
  }

  line(from: Vector3, to: Vector3, color: Color): void {
    this.lines.add(from, color);
    this.lines.add(to, color);
  }

  /** In the XY plane of `rotation`. */
  circle(centre: Vector3, rotation: Quaternion, radius: number, color: Color): void {
    const point = new Vector3();
    for (let i = 1; i <= 2 * CIRCLE_SEGMENTS; i++) {
      const angle = (2 * Math.PI * (i >> 1)) / CIRCLE_SEGMENTS;
      point.set(Math.cos(angle), Math.sin(angle), 0).multiplyScalar(radius);
      this.lines.add(point.applyQuaternion(rotation).add(centre), color);
    }
  }

  /** Shows what was drawn since the last call, and nothing older. */
  finish(): void {
    this.lines.finish();
    this.dots.finish();
  }
}
