import type { GraphNode } from "../door/types";

export const box = { width: 116, height: 34, across: 132, down: 64 };
const mostAcross = 3; // which a phone can still read
export type Placed = GraphNode & { x: number; y: number };

/** Gives each node of a graph its centre, a row below the last that leads to it. A graph only runs forward. */
export function layOut(graph: GraphNode[]): { nodes: Placed[]; width: number; height: number } {
  const rowOf = new Map<string, number>();
  const rows: GraphNode[][] = [];
  for (const node of graph) {
    const row = rowOf.get(node.name) ?? 0;
    rows[row] = [...(rows[row] ?? []), node];
    for (const next of node.next) rowOf.set(next, Math.max(rowOf.get(next) ?? 0, row + 1));
  }
  const lines = rows.flatMap((row) => row.flatMap((_, i) => (i % mostAcross ? [] : [row.slice(i, i + mostAcross)])));
  const nodes = lines.flatMap((line, y) =>
    line.map((node, x) => ({ ...node, x: (x - (line.length - 1) / 2) * box.across, y: (y - (lines.length - 1) / 2) * box.down })),
  );
  return { nodes, width: Math.max(...lines.map((line) => line.length)) * box.across, height: lines.length * box.down };
}

/** The path from one node to another. One that skips a row bows out, to clear the nodes between. */
export function edge(from: Placed, to: Placed): string {
  const [top, bottom] = [from.y + box.height / 2, to.y - box.height / 2];
  const bow = to.y - from.y > box.down && to.x === from.x ? box.across * 0.8 : 0;
  const middle = (top + bottom) / 2;
  return `M${from.x} ${top}C${from.x + bow} ${middle} ${to.x + bow} ${middle} ${to.x} ${bottom}`;
}
