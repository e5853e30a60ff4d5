import { ownNode } from "../door/carry";
import { contact } from "../door/feed";
import type { ListNodesResponse, Node } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { Warnings } from "../parts/parts";
import { brief } from "../parts/words";
import { useStore } from "../store";

/** The cell's nodes in a ring. While the page has lost its cell, it knows only whether its own node answers. */
export function Nodes() {
  const { cell, governs } = useHere();
  const state = useStore(contact);
  const health = useDoor<ListNodesResponse>(governs ? "nodes" : undefined, "node", 2000).data?.nodes; // which is the fresher
  const roleOf = (node: Node) => {
    if (state !== "live" && node !== ownNode(cell)) return "unknown";
    if (state !== "live") return state === "silent" ? "down" : "cut off";
    if (node.name === cell.leader) return "leader";
    const up = health?.find((h) => h.node?.name === node.name)?.up ?? !node.down;
    return !up ? "down" : node.voter ? "follower" : "joining";
  };
  const reach = cell.nodes.length > 1 ? 76 : 0;
  const placed = cell.nodes.map((node, i) => {
    const angle = (2 * Math.PI * i) / cell.nodes.length;
    return { name: node.name, role: roleOf(node), x: reach * Math.sin(angle), y: -reach * Math.cos(angle) };
  });
  const leader = placed.find(({ role }) => role === "leader");
  const size = cell.nodes.length > 5 ? 26 : 34;
  return (
    <>
      <svg
        class="nodes"
        viewBox="-130 -130 260 260"
        role="img"
        aria-label={`Nodes: ${placed.map(({ name, role }) => `${name} ${role}`).join(", ")}`}
      >
        <circle class="membrane" r={126} />
        {leader && placed.map(({ name, role, x, y }) => <line key={name} class={role} x1={leader.x} y1={leader.y} x2={x} y2={y} />)}
        {placed.map(({ name, role, x, y }) => (
          <g key={name} class={role} transform={`translate(${x} ${y})`}>
            <title>{name}</title>
            <circle r={size} />
            <text y={-1}>{brief(name, 7)}</text>
            <text y={14} class="role">
              {role}
            </text>
          </g>
        ))}
      </svg>
      {cell.nodes.map(
        ({ name, lacks }) =>
          lacks.length > 0 && (
            <p key={name} class="note">
              Node {name} lacks {lacks.join(", ")}.
            </p>
          ),
      )}
      <Warnings of={cell.warnings} />
    </>
  );
}
