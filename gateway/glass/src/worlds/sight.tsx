import { figure } from "../parts/words";

type Entity = { id: string; name: string; type?: string; properties: Record<string, unknown> | null };

export type Perception = {
  self: Entity;
  visible_entities: Entity[] | null;
  world_brief: { description: string; rules: string };
  domain_data?: Record<string, { snapshot?: unknown } | null>;
};

const mostShown = 12;

const show = (value: unknown) => (typeof value === "number" ? figure(value) : typeof value === "string" ? value : JSON.stringify(value));

/** What a player perceives on their turn. */
export function Sight({ perception }: { perception: Perception }) {
  const { self, visible_entities, world_brief } = perception;
  return (
    <>
      <p>
        {world_brief.description} {world_brief.rules}
      </p>
      <div class="sight">
        {Object.entries(perception.domain_data ?? {}).map(([name, data]) => (
          <Board key={name} rows={data?.snapshot} />
        ))}
        <ul class="touches">
          {[self, ...(visible_entities ?? []).slice(0, mostShown)].map((entity) => (
            <li key={entity.id}>
              <span class="name">
                {entity.name || entity.id}
                {entity === self && " (you)"}
              </span>{" "}
              {Object.entries(entity.properties ?? {})
                .map(([name, value]) => `${name} ${show(value)}`)
                .join(", ")}
            </li>
          ))}
        </ul>
      </div>
      <details>
        <summary>All that you perceive</summary>
        <pre>{JSON.stringify(perception, null, 2)}</pre>
      </details>
    </>
  );
}

/** A grid of the board module. A free cell shows its number, row by row. */
function Board({ rows }: { rows: unknown }) {
  if (!Array.isArray(rows) || !rows.every(Array.isArray) || rows.length > mostShown) return null;
  const cells = rows.map((row, y) => row.map((mark, x) => ({ n: y * row.length + x + 1, mark: mark && mark !== "." ? show(mark) : "" })));
  return (
    <table class="board" aria-label="The board">
      <tbody>
        {cells.map((row) => (
          <tr key={row[0]?.n}>
            {row.map(({ n, mark }) => (
              <td key={n} class={mark ? "" : "quiet"}>
                {mark || n}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
