import { byId, dim, element, matches, setPressed, setText } from "../dom.js";

/** The filter reaches the rest of a crowd. */
const MAX_LISTED = 100;

export class ActorList {
  private readonly filter = byId<HTMLInputElement>("actor-filter");
  private buttons = new Map<string, HTMLElement>();
  private names: string[] = [];
  private selected?: string;
  private listed = "";

  constructor(private readonly choose: (name: string) => void) {
    this.filter.oninput = () => this.show(this.names);
  }

  show(names: string[]): void {
    this.names = names;
    setText(byId("actor-count"), String(names.length));
    const matching = names.filter((name) => matches(this.filter, name));
    const first = matching.slice(0, MAX_LISTED);
    const listed = JSON.stringify([first, matching.length]);
    if (listed !== this.listed) this.list(first, matching.length - first.length);
    this.listed = listed;
  }

  select(selected: string | undefined): void {
    this.selected = selected;
    for (const [name, button] of this.buttons) setPressed(button, name === selected);
  }

  private list(names: string[], more: number): void {
    const focused = document.activeElement as HTMLElement | null;
    this.buttons = new Map(names.map((name) => [name, this.buttonFor(name)]));
    byId("actors").replaceChildren(...this.buttons.values());
    if (more || !names.length) byId("actors").append(dim(more ? `and ${more} more` : "None"));
    focused?.focus({ preventScroll: true });
    this.select(this.selected);
  }

  private buttonFor(name: string): HTMLElement {
    return this.buttons.get(name) ?? element("button", { onclick: () => this.choose(name) }, name);
  }
}
