import type { Explanation, LayerDescription } from "animd";

import { byId, dim } from "../dom.js";
import { LayerView } from "./layer.js";

export class GraphPanel {
  private readonly filter = byId<HTMLInputElement>("state-filter");
  private layers: LayerView[] = [];

  constructor() {
    this.filter.oninput = () => this.applyFilter();
  }

  build(layers: LayerDescription[], go: (layer: string, state: string) => void): void {
    this.layers = layers.map((layer) => new LayerView(layer, (state) => go(layer.name, state)));
    const elements = this.layers.map((layer) => layer.element);
    byId("graph").replaceChildren(...(layers.length ? elements : [dim("No layers.")]));
    this.applyFilter();
  }

  update({ layers }: Explanation): void {
    for (const layer of this.layers) {
      const { name } = layer.description;
      if (Object.hasOwn(layers, name)) layer.update(layers[name]);
    }
  }

  private applyFilter(): void {
    for (const layer of this.layers) layer.filter(this.filter);
  }
}
