import type { Ask, GraphNode, Hop } from "../door/types";
import { useDoor } from "../door/use";
import { brief, hasEnded } from "../parts/words";
import { box, edge, layOut } from "./layout";

const radius = 170;
const leastScale = 0.9; // A graph that would be smaller within the ring is drawn beneath it.
const stations = ["hear", "recall", "route", "work", "reply"];
const soleNode: GraphNode[] = [{ name: "", next: [], tools: [] }];

function place(station: number) {
  const angle = (station / stations.length) * 2 * Math.PI;
  return { x: Math.round(radius * Math.sin(angle)), y: Math.round(-radius * Math.cos(angle)) };
}

/** How many of the hull's stations an ask has reached. */
function reached(ask: Ask | undefined, hops: Hop[]): number {
  if (!ask) return 0;
  if (ask.status === "replied") return 5;
  return hops.length || ask.status === "working" || ask.status === "held" ? 4 : 1;
}

/** The nodes that an ask has been at, in order. The journey tells of one before it has a hop. */
function visited(graph: GraphNode[], ask: Ask | undefined, hops: Hop[]): string[] {
  if (!ask || reached(ask, hops) < 4) return [];
  const told = ask.journey.flatMap(({ words }) => / went on to node (\S+)$/.exec(words)?.[1] ?? []);
  return [...new Set([graph[0]?.name ?? "", ...hops.map((hop) => hop.node), ...told])];
}

/** Reads an ask and its hops, as they come. */
export function useRun(id: string | undefined): { ask?: Ask; hops: Hop[] } {
  const ask = useDoor<Ask>(id ? `asks/${id}` : undefined, `asks/${id} hold`).data;
  const hops = useDoor<{ hops: Hop[] }>(id ? `asks/${id}/hops?page_size=200` : undefined, `asks/${id}`).data?.hops ?? [];
  return { ask, hops };
}

/** An agent's graph inside the hull's ring, lit as far as an ask has come. */
export function Hull({ graph, ask, hops }: { graph: GraphNode[]; ask?: Ask; hops: Hop[] }) {
  const { nodes, width, height } = layOut(graph.length ? graph : soleNode);
  const scale = Math.min(1, (1.62 * radius) / Math.hypot(width, height));
  const inside = scale >= leastScale;
  const across = Math.max(width, 2 * box.across); // with room for an edge that bows out
  const [far, path] = [reached(ask, hops), visited(graph, ask, hops)];
  const now = ask && !hasEnded(ask.status) ? path.at(-1) : undefined;
  const lit = (is: boolean) => (is ? "lit" : undefined);
  const named = graph.length ? `The graph has ${graph.map(({ name }) => name).join(", ")}.` : "There is no graph.";
  const come = far ? ` The ask has come to ${[stations[far - 1], ...path.filter(Boolean)].join(", ")}.` : "";
  const drawn = (
    <g class="graph" transform={`scale(${inside ? scale : 1})`}>
      {nodes.flatMap((from) =>
        nodes
          .filter((to) => from.next.includes(to.name))
          .map((to) => (
            <path
              key={`${from.name} ${to.name}`}
              class={lit(path.includes(from.name) && path[path.indexOf(from.name) + 1] === to.name)}
              d={edge(from, to)}
            />
          )),
      )}
      {nodes.map(({ name, x, y, tools }) => (
        <g key={name} class={name === now ? "lit now" : lit(path.includes(name))} transform={`translate(${x} ${y})`}>
          <title>{[name, ...tools].filter(Boolean).join(" · ")}</title>
          <rect x={-box.width / 2} y={-box.height / 2} width={box.width} height={box.height} rx={7} />
          <text>{brief(name, 13) || "its prompt"}</text>
        </g>
      ))}
    </g>
  );
  return (
    <>
      <svg class="hull" width={430} viewBox="-215 -200 430 385" role="img" aria-label={`The hull. ${named}${come}`}>
        {stations.map((name, i) => {
          const [from, to] = [place(i), place(i + 1)];
          return <path key={name} class={lit(i + 1 < far)} d={`M${from.x} ${from.y}A${radius} ${radius} 0 0 1 ${to.x} ${to.y}`} />;
        })}
        {stations.map((name, i) => (
          <g key={name} class={lit(i < far)} transform={`translate(${place(i).x} ${place(i).y})`}>
            <rect x={-44} y={-15} width={88} height={30} rx={15} />
            <text>{name === "route" && far > 2 ? `${ask?.edge} edge` : name}</text>
          </g>
        ))}
        {inside && drawn}
      </svg>
      {!inside && (
        <svg class="hull" width={across} viewBox={`${-across / 2} ${-height / 2} ${across} ${height}`} aria-hidden="true">
          {drawn}
        </svg>
      )}
    </>
  );
}

function describe({ kind, calls, text, is_error, withheld }: Hop): string {
  const tools = calls.map(({ tool }) => tool).join(", ");
  if (kind === "result") return `${tools} ${withheld ? "was withheld" : is_error ? "came to nothing" : "gave"}: ${brief(text, 160)}`;
  return tools ? `calls ${tools}` : brief(text, 240);
}

export function Hops({ hops }: { hops: Hop[] }) {
  if (!hops.length) return null;
  return (
    <ol class="hops" aria-label="Hops">
      {hops.map((hop) => (
        <li key={hop.n}>
          {hop.node && <span class="name">{hop.node} </span>}
          {describe(hop)}
        </li>
      ))}
    </ol>
  );
}
