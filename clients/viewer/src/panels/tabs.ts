import { setPressed } from "../dom.js";

/** In a narrow window, the tabs choose the one panel that shows. */
export function setUpTabs(): void {
  const tabs = document.querySelectorAll<HTMLElement>("#tabs button");
  const choose = (chosen: HTMLElement) => {
    for (const tab of tabs) setPressed(tab, tab === chosen);
    for (const panel of document.querySelectorAll("section")) {
      panel.classList.toggle("current", panel.dataset.panel === chosen.dataset.tab);
    }
  };
  for (const tab of tabs) tab.onclick = () => choose(tab);
  choose(tabs[0]);
}
