import type { ActorState, History } from "animd";
import { Crowd, type Cast, type Figure, type Level } from "animd/three";
import { NeutralToneMapping, PMREMGenerator, Raycaster, Scene } from "three";
import { Box3, Vector2, Vector3, WebGLRenderer } from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";

import { crowdBounds } from "../crowd.js";
import { byId } from "../dom.js";
import { measure, pick, roughBounds, unionOf } from "./bounds.js";
import { Orbit } from "./orbit.js";
import { OVERLAYS, type OverlayContext } from "./overlays.js";
import { DebugDraw } from "./debug_draw.js";
import { BACKGROUND, Environment } from "./environment.js";

const NO_STATE: Pick<OverlayContext, "params" | "goals"> = { params: {}, goals: {} };
/** Pixels that the pointer may move in a click. Any more is a drag. */
const CLICK_SLACK = 4;

function isMetallic(figure: Pick<Figure, "meshes">): boolean {
  const materials = figure.meshes.flatMap((mesh) => mesh.material);
  return materials.some((material) => "metalness" in material && Number(material.metalness) > 0.5);
}

/** Draws the scene, and only when something in it has changed. */
export class Renderer {
  /** The labels of the toggles that are on. */
  readonly options = new Set(["Meshes"]);
  private readonly canvas = byId<HTMLCanvasElement>("canvas");
  private readonly renderer = new WebGLRenderer({ canvas: this.canvas, antialias: true });
  private readonly scene = new Scene();
  private readonly orbit = new Orbit(this.canvas, () => (this.isStale = true));
  private readonly environment = new Environment();
  private readonly debugDraw = new DebugDraw();
  private cast?: Cast | Crowd;
  private selected?: string;
  private state = NO_STATE;
  private isStale = true;
  private hitboxesOff = new Map<string, string[]>();
  private framed: "all" | "selected" = "all";
  /** The models that the camera has allowed for. A new one may be of any size. */
  private readonly framedModels = new Set<string>();
  private framedWorld?: string;
  private hasNewModel = false;
  /** Where the followed actor was in the last render. */
  private followed?: Vector3;
  private ringRadius?: number;

  constructor(choose: (actor: string) => void) {
    this.renderer.shadowMap.enabled = true;
    this.renderer.toneMapping = NeutralToneMapping;
    this.scene.background = BACKGROUND;
    // Overlays need the matrices before the render does.
    this.scene.matrixWorldAutoUpdate = false;
    this.scene.add(this.environment.group, this.debugDraw.group);
    this.listenForClicks(choose);
    this.canvas.addEventListener("webglcontextrestored", () => (this.isStale = true));
    new ResizeObserver(() => this.resize()).observe(this.canvas);
    this.renderer.setAnimationLoop(() => this.draw());
  }

  show(cast: Cast | Crowd | undefined): void {
    this.cast?.group.removeFromParent();
    this.cast = cast;
    this.isStale = true;
    this.environment.hasFloor = true;
    if (!cast) return;
    // The camera stays where it is when the same world comes back.
    if (cast.subscription.world !== this.framedWorld) this.framedModels.clear();
    this.framedWorld = cast.subscription.world;
    if (cast instanceof Crowd) cast.on("loaded", () => this.onCrowd(cast));
    else cast.on("added", (figure) => this.onFigure(figure));
    (cast as Pick<Crowd, "on">).on("levels", (levels) => this.onLevels(levels));
    this.scene.add(cast.group);
  }

  select(actor: string | undefined): void {
    if (actor === this.selected) return;
    this.selected = actor;
    this.state = NO_STATE;
    this.followed = this.ringRadius = undefined;
    this.framed = "all";
    this.isStale = true;
  }

  showState({ params, ik }: ActorState): void {
    const state = { params, goals: ik ?? {} };
    this.isStale ||= JSON.stringify(state) !== JSON.stringify(this.state);
    this.state = state;
  }

  showSwitches(actors: History["actors"]): void {
    const off = new Map(Object.entries(actors).map(([name, actor]) => [name, actor.hitboxes_off]));
    this.isStale ||= JSON.stringify([...off]) !== JSON.stringify([...this.hitboxesOff]);
    this.hitboxesOff = off;
  }

  /** Returns whether it is now on. */
  toggle(option: string): boolean {
    if (!this.options.delete(option)) this.options.add(option);
    this.isStale = true;
    return this.options.has(option);
  }

  frameNext(): void {
    const figure = this.framed === "all" ? this.selectedFigure : undefined;
    this.framed = figure ? "selected" : "all";
    if (this.cast instanceof Crowd) this.orbit.frame(crowdBounds(this.cast));
    else if (this.figures.length) this.orbit.frame(measure(figure ? [figure] : this.figures));
  }

  private get figures(): Figure[] {
    return this.cast instanceof Crowd ? [] : [...(this.cast?.figures.values() ?? [])];
  }

  private get selectedFigure(): Figure | undefined {
    if (this.selected === undefined || this.cast instanceof Crowd) return undefined;
    return this.cast?.figures.get(this.selected);
  }

  private onFigure(figure: Figure): void {
    const model = `${figure.description.scale} ${figure.description.model}`;
    this.hasNewModel ||= !this.framedModels.has(model);
    this.framedModels.add(model);
    this.ringRadius = undefined;
    if (!this.scene.environment && isMetallic(figure)) this.addReflections();
  }

  private onLevels(levels: Level[]): void {
    const fixed = levels.filter((level) => level.description.actor === undefined);
    this.environment.hasFloor = !fixed.length;
    if (fixed.length && !this.framedModels.size && !this.cast?.subscription.latest?.actors.length) {
      this.framedModels.add("levels");
      this.orbit.frame(fixed.map((level) => new Box3().setFromObject(level)));
    }
  }

  private onCrowd(crowd: Crowd): void {
    if (!this.framedModels.has("crowd")) this.frameNext();
    this.framedModels.add("crowd");
    if (!this.scene.environment && [...crowd.instances.values()].some(isMetallic))
      this.addReflections();
  }

  /** Metal is black without something to reflect. The rest is spared the cost. */
  private addReflections(): void {
    const generator = new PMREMGenerator(this.renderer);
    const room = generator.fromScene(new RoomEnvironment(), 0, 0.1, 100, { size: 64 });
    this.scene.environment = room.texture;
    this.scene.environmentIntensity = 0.35;
    generator.dispose();
  }

  private listenForClicks(choose: (actor: string) => void): void {
    const pressed = new Vector2();
    this.canvas.addEventListener("pointerdown", (event) => pressed.set(event.x, event.y));
    this.canvas.addEventListener("click", (event) => {
      if (pressed.distanceTo(new Vector2(event.x, event.y)) > CLICK_SLACK) return;
      const figure = pick(this.figures, this.rayThrough(event));
      if (figure) choose(figure.name);
    });
  }

  private rayThrough({ offsetX, offsetY }: MouseEvent): Raycaster {
    const { clientWidth, clientHeight } = this.canvas;
    const point = new Vector2((2 * offsetX) / clientWidth - 1, 1 - (2 * offsetY) / clientHeight);
    const raycaster = new Raycaster();
    raycaster.setFromCamera(point, this.orbit.camera);
    return raycaster;
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.orbit.camera.aspect = clientWidth / clientHeight || 1;
    this.isStale = true;
    this.draw();
  }

  private draw(): void {
    if (!this.cast?.update() && !this.isStale) return;
    if (this.cast) this.cast.group.visible = this.options.has("Meshes");
    this.cast?.group.updateMatrixWorld();
    this.moveCamera();
    this.environment.surround(this.orbit.target, this.orbit.distance);
    this.markSelection();
    this.environment.group.updateMatrixWorld();
    this.drawOverlays();
    this.renderer.render(this.scene, this.orbit.camera);
    this.isStale = false;
  }

  private moveCamera(): void {
    if (this.hasNewModel && this.figures.length) {
      const boxes = measure(this.figures);
      const side = this.figures.every((figure) => figure.facesBack) ? -1 : 1;
      if (side !== this.environment.side) this.orbit.face((this.environment.side = side));
      this.environment.fitFloor(unionOf(boxes));
      this.orbit.frame(boxes);
      this.hasNewModel = false;
    }
    const place = this.options.has("Follow") ? this.selectedFigure?.position.clone() : undefined;
    const from = this.followed ?? this.orbit.target.clone().setY(place?.y ?? 0);
    if (place) this.orbit.shift(place.clone().sub(from));
    this.followed = place;
    this.orbit.prepare();
  }

  private markSelection(): void {
    const figure = this.figures.length > 1 ? this.selectedFigure : undefined;
    if (!figure) return this.environment.mark(undefined);
    this.ringRadius ??= 0.2 * roughBounds(figure).getSize(new Vector3()).length();
    this.environment.mark({ centre: figure.position, radius: this.ringRadius });
  }

  private drawOverlays(): void {
    const cameraRotation = this.orbit.camera.quaternion;
    for (const figure of this.figures) {
      const isSelected = figure.name === this.selected;
      const subject = {
        figure,
        isSelected,
        cameraRotation,
        hitboxesOff: this.hitboxesOff.get(figure.name) ?? [],
        ...(isSelected ? this.state : NO_STATE),
      };
      for (const overlay of OVERLAYS) {
        const isShown = this.options.has(overlay.label) || overlay.isNeeded?.(figure);
        if (isShown) overlay.draw(this.debugDraw, subject);
      }
    }
    this.debugDraw.finish();
  }
}
