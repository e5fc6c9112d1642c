// The buttons over the scene.
import { IS_CROWD, toggleCrowd } from "../crowd.js";
import { byId, element, setPressed } from "../dom.js";
import { OVERLAYS } from "../scene/overlays.js";
import type { Stage } from "../scene/stage.js";

function addButton(label: string, key: string, hint: string, onclick: () => void): HTMLElement {
  const button = element("button", { title: `${hint} (${key})`, onclick }, label);
  button.setAttribute("aria-keyshortcuts", key);
  byId("tools").append(button);
  return button;
}

function addToggle(stage: Stage, label: string, key: string, hint: string): void {
  const button = addButton(label, key, hint, () => setPressed(button, stage.toggle(label)));
  setPressed(button, stage.options.has(label));
}

export function setUpTools(stage: Stage): void {
  addToggle(stage, "Meshes", "M", "Show the models");
  for (const { label, key, hint } of OVERLAYS) addToggle(stage, label, key, hint);
  addToggle(stage, "Follow", "L", "Keep the camera on the selected actor");
  setPressed(addButton("Crowd", "B", "Draw instances from a baked texture", toggleCrowd), IS_CROWD);
  addButton("Frame", "F", "Frame the selected actor, and next time all", () => stage.frameNext());
}
