// The buttons over the scene.
import { IS_CROWD, toggleCrowd } from "../crowd.js";
import { byId, element, setPressed } from "../dom.js";
import { OVERLAYS } from "../scene/overlays.js";
import type { Renderer } from "../scene/renderer.js";

function addButton(label: string, key: string, hint: string, onclick: () => void): HTMLElement {
  const button = element("button", { title: `${hint} (${key})`, onclick }, label);
  button.setAttribute("aria-keyshortcuts", key);
  byId("tools").append(button);
  return button;
}

function addToggle(renderer: Renderer, label: string, key: string, hint: string): void {
  const button = addButton(label, key, hint, () => setPressed(button, renderer.toggle(label)));
  setPressed(button, renderer.options.has(label));
}

export function setUpTools(renderer: Renderer): void {
  addToggle(renderer, "Meshes", "M", "Show the models");
  for (const { label, key, hint } of OVERLAYS) addToggle(renderer, label, key, hint);
  addToggle(renderer, "Follow", "L", "Keep the camera on the selected actor");
  setPressed(addButton("Crowd", "B", "Draw instances from a baked texture", toggleCrowd), IS_CROWD);
  addButton("Frame", "F", "Frame the selected actor, and next time all", () =>
    renderer.frameNext(),
  );
}
