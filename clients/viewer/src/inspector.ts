import type { ActorState, CharacterDescription, Client } from "animd";

import { byId, setText } from "./dom.js";
import { GraphPanel } from "./graph/panel.js";
import { showExplanation } from "./panels/explain.js";
import { ParamsPanel } from "./panels/params.js";
import { SequencesPanel } from "./panels/sequences.js";

interface Target {
  world: string;
  actor: string;
}

/** The panels about the selected actor. */
export class Inspector {
  private readonly params = new ParamsPanel();
  private readonly sequences = new SequencesPanel();
  private readonly graph = new GraphPanel();
  private readonly descriptions = new Map<string, Promise<CharacterDescription>>();
  /** What the panels were built for. While it is the same they stay, and so does the focus. */
  private built = "";
  private shown?: CharacterDescription;
  private target?: Target;

  constructor(
    private readonly client: Client,
    private readonly attempt: (action: Promise<unknown>) => void,
  ) {}

  /** The characters may have changed. */
  forget(): void {
    this.descriptions.clear();
  }

  clear(): void {
    this.built = "";
    this.shown = undefined;
    for (const id of ["character", "params", "graph", "explain"]) byId(id).replaceChildren();
  }

  async refresh(target: Target, worldTime: number): Promise<ActorState> {
    const [state, explanation] = await this.client.batch([
      ["actor.get", target],
      ["actor.explain", target],
    ]);
    const description = await this.describe(target.world, state.character);
    if (description !== this.shown || target.actor !== this.target?.actor) {
      this.build(target, description);
    }
    this.params.update(state.params, worldTime);
    this.sequences.update(state.sequences);
    this.graph.update(explanation);
    showExplanation(explanation);
    return state;
  }

  private describe(world: string, character: string): Promise<CharacterDescription> {
    const description =
      this.descriptions.get(character) ??
      this.client.call("character.describe", { world, character });
    this.descriptions.set(character, description);
    description.catch(() => this.descriptions.delete(character));
    return description;
  }

  private build(target: Target, description: CharacterDescription): void {
    this.target = target;
    this.shown = description;
    setText(byId("character"), [...new Set([target.actor, description.name])].join(" · "));
    const { params, layers, sequences = [] } = description;
    const built = JSON.stringify([target, params, layers, sequences]);
    if (built === this.built) return;
    this.built = built;
    this.params.build(params, (name, value) =>
      this.attempt(this.client.call("actor.set", { ...target, params: { [name]: value } })),
    );
    this.sequences.build(sequences, (sequence, isRunning) =>
      this.attempt(
        this.client.call(isRunning ? "actor.stop" : "actor.start", { ...target, sequence }),
      ),
    );
    this.graph.build(layers, (layer, state) =>
      this.attempt(this.client.call("actor.go", { ...target, layer, state, restart: true })),
    );
  }
}
