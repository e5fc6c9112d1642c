// Where a layer's states go: in columns, by how many transitions lead to each.
import type { LayerDescription, TransitionDescription } from "animd";

/** Stands for the source of a layer's own transitions. No state has an empty path. */
export const ANY = "";

export const NODE_HEIGHT = 28;
const ROW_GAP = 18;
const COLUMN_GAP = 104;
const MARGIN = 16;
const MAX_ROWS = 8;

export interface Edge {
  from: string;
  to: string;
  /** One for each transition between the two. None from a state to its child. */
  labels: string[];
}

export interface Box {
  x: number;
  y: number;
  width: number;
}

export interface Layout {
  boxes: Map<string, Box>;
  edges: Edge[];
  /** The states that no edge touches. */
  loose: string[];
  width: number;
  height: number;
}

function edgesFrom(from: string, transitions: TransitionDescription[]): Edge[] {
  const targets = [...new Set(transitions.map(({ to }) => to))];
  return targets.map((to) => ({
    from,
    to,
    labels: transitions
      .filter((transition) => transition.to === to)
      .map(({ conditions }) => conditions.join(", ") || "always"),
  }));
}

function listEdges(layer: LayerDescription): Edge[] {
  return [
    ...layer.states.flatMap(({ path, parent }) =>
      parent ? [{ from: parent, to: path, labels: [] }] : [],
    ),
    ...layer.states.flatMap(({ path, transitions }) => edgesFrom(path, transitions)),
    ...edgesFrom(ANY, layer.transitions),
  ];
}

/** Breadth first, from each state with a way out that nothing before it reaches. */
function rankStates(paths: string[], edges: Edge[]): string[][] {
  const ranks: string[][] = [];
  const seen = new Set<string>();
  const targetsOf = (path: string) => edges.filter(({ from }) => from === path).map(({ to }) => to);
  for (const seed of paths.filter((path) => targetsOf(path).length)) {
    for (let rank = 0, reached = [seed]; reached.length; rank++) {
      const fresh = [...new Set(reached)].filter((path) => !seen.has(path));
      fresh.forEach((path) => seen.add(path));
      if (fresh.length) (ranks[rank] ??= []).push(...fresh);
      reached = fresh.flatMap(targetsOf);
    }
  }
  return ranks;
}

function wrap(rank: string[]): string[][] {
  const length = Math.ceil(rank.length / MAX_ROWS);
  return Array.from({ length }, (_, i) => rank.slice(i * MAX_ROWS, (i + 1) * MAX_ROWS));
}

/** Room for the name and a percentage. */
function widthFor(path: string): number {
  return path === ANY ? 46 : Math.min(56 + 7.2 * path.length, 200);
}

function place(columns: string[][]): Pick<Layout, "boxes" | "width" | "height"> {
  const boxes = new Map<string, Box>();
  const rows = Math.max(0, ...columns.map((column) => column.length));
  const pitch = NODE_HEIGHT + ROW_GAP;
  let x = 0;
  for (const column of columns) {
    const width = Math.max(...column.map(widthFor));
    const top = MARGIN + ((rows - column.length) * pitch) / 2;
    column.forEach((path, row) => boxes.set(path, { x, y: top + row * pitch, width }));
    x += width + COLUMN_GAP;
  }
  if (!rows) return { boxes, width: 0, height: 0 };
  return { boxes, width: x - COLUMN_GAP + MARGIN, height: rows * pitch - ROW_GAP + 2 * MARGIN };
}

export function layOut(layer: LayerDescription): Layout {
  const edges = listEdges(layer);
  const paths = layer.states.map(({ path }) => path);
  const placed = place(rankStates([paths[0], ANY, ...paths], edges).flatMap(wrap));
  return { ...placed, edges, loose: paths.filter((path) => !placed.boxes.has(path)) };
}
