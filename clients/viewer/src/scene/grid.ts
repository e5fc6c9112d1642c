import { Mesh, PlaneGeometry, ShaderMaterial, Vector2, type Vector3 } from "three";

const vertexShader = `
  uniform float reach;
  varying vec2 fromCentre;
  void main() {
    fromCentre = position.xz * reach;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

const fragmentShader = `
  uniform float reach, cell;
  uniform vec2 phase;
  varying vec2 fromCentre;
  float lines(vec2 cells) {
    vec2 pixels = abs(fract(cells - 0.5) - 0.5) / fwidth(cells);
    float crowding = smoothstep(0.1, 0.5, length(fwidth(cells)));
    return (1.0 - min(min(pixels.x, pixels.y), 1.0)) * (1.0 - crowding);
  }
  void main() {
    vec2 cells = (fromCentre + phase) / cell;
    float line = max(0.3 * lines(cells), 0.6 * lines(cells / 10.0));
    float fade = 1.0 - smoothstep(0.1, 1.0, length(fromCentre) / reach);
    gl_FragColor = vec4(mix(vec3(0.26, 0.295, 0.36), vec3(0.5, 0.56, 0.66), line), fade);
  }`;

/** A pool of floor that fades into the background, ruled in powers of ten. */
export class Grid extends Mesh<PlaneGeometry, ShaderMaterial> {
  constructor() {
    const uniforms = { reach: { value: 1 }, cell: { value: 1 }, phase: { value: new Vector2() } };
    super(
      new PlaneGeometry(2, 2).rotateX(-Math.PI / 2),
      new ShaderMaterial({
        uniforms,
        vertexShader,
        fragmentShader,
        transparent: true,
        depthWrite: false,
      }),
    );
  }

  surround(centre: Vector3, distance: number): void {
    const reach = 1.8 * distance;
    const cell = 10 ** Math.floor(Math.log10(distance / 3));
    this.position.copy(centre);
    this.scale.setScalar(reach);
    const { uniforms } = this.material;
    uniforms.reach.value = reach;
    uniforms.cell.value = cell;
    // Reduced here, since the shader's floats would lose it far from the origin.
    uniforms.phase.value = new Vector2(centre.x % (10 * cell), centre.z % (10 * cell));
  }
}
