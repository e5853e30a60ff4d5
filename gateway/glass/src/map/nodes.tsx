import type { Node, Page } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { brief } from "../parts/words";

/** The cell's nodes in a ring. Only a governing seat is told which of them are down. */
export function Nodes() {
  const { cell, governs } = useHere();
  const health = useDoor<Page<"nodes", { node: Node; up: boolean }>>(governs ? "nodes" : undefined, "node", 2000).data?.nodes;
  const reach = cell.nodes.length > 1 ? 76 : 0;
  const placed = cell.nodes.map((node, i) => {
    const angle = (2 * Math.PI * i) / cell.nodes.length;
    const down = health?.some((h) => h.node.name === node.name && !h.up);
    const role = node.name === cell.leader ? "leader" : down ? "down" : node.voter ? "follower" : "joining";
    return { name: node.name, role, x: reach * Math.sin(angle), y: -reach * Math.cos(angle) };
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
      {cell.warnings.map((warning) => (
        <p key={warning} class="note">
          {warning}
        </p>
      ))}
    </>
  );
}
