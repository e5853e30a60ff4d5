import { figure } from "../parts/words";
import { Board } from "./board";

type Entity = { id: string; name: string; type?: string; properties: Record<string, unknown> | null };

export type Perception = {
  self: Entity;
  visible_entities: Entity[] | null;
  world_brief: { description: string; rules: string };
  domain_data?: Record<string, { snapshot?: unknown } | null>;
};

const mostShown = 12;
const mostCells = 400;

const show = (value: unknown) => (typeof value === "number" ? figure(value) : typeof value === "string" ? value : JSON.stringify(value));

const isGrid = (rows: unknown): rows is unknown[][] => Array.isArray(rows) && rows.every(Array.isArray) && rows.flat().length <= mostCells;

const boardsOf = ({ domain_data = {} }: Perception) =>
  Object.values(domain_data)
    .map((data) => data?.snapshot)
    .filter(isGrid)
    .map((rows) => rows.map((row) => row.map((mark) => (mark === null ? "" : show(mark)))));

/** What a player perceives on their turn. */
export function Sight({ perception, off, play }: { perception: Perception; off: boolean; play?: (cell: number) => void }) {
  const { self, visible_entities, world_brief } = perception;
  return (
    <>
      <p>
        {world_brief.description} {world_brief.rules}
      </p>
      <div class="sight">
        {boardsOf(perception).map((rows, i, all) => (
          <Board key={i} rows={rows} off={off} play={all.length === 1 ? play : undefined} />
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
