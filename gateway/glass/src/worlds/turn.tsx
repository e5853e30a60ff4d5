import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Ask, WorldTurn } from "../door/types";
import { useAction, useDoor } from "../door/use";
import { Button } from "../parts/button";
import { type Fields, submits } from "../parts/form";
import { Failure, Waiting, When } from "../parts/parts";
import { type Perception, Sight } from "./sight";

type Parameter = { name: string; type?: string; min?: number; max?: number; required?: boolean };
type Action = { name: string; description: string; target_type: string; parameters: Parameter[] | null };

/** The words of a turn's ask. */
type Question = { actions: Action[] | null; perception: Perception };

function readQuestion(text: string): Question | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const isNumber = ({ type }: Parameter) => type === "int" || type === "float";

export function YourTurn({ world, turn }: { world: string; turn: WorldTurn }) {
  const { data: ask, error: unread } = useDoor<Ask>(`asks/${turn.ask_id}`);
  const [name, choose] = useState(turn.valid_actions[0] ?? "pass");
  const { run, busy, error } = useAction();
  if (!ask) return <Waiting error={unread} />;

  const question = readQuestion(ask.text);
  const action = question?.actions?.find((a) => a.name === name);
  const parameters = action?.parameters ?? [];
  const seen = question?.perception.visible_entities ?? [];
  const play = (target: string, values: object) =>
    run(() =>
      post(`worlds/${world}:play`, { turn: turn.ask_id, entity: turn.entity, action: name, target, parameters: JSON.stringify(values) }),
    );
  const playFields = (field: Fields) => {
    const given = parameters.map((p) => [p, field(`parameter ${p.name}`)] as const).filter(([, text]) => text);
    play(
      field("target"),
      Object.fromEntries(given.map(([p, text]) => [p.name, isNumber(p) ? Number(text) : p.type === "bool" ? text === "true" : text])),
    );
  };
  // A cell is a whole move only for an action that takes nothing else.
  const [sole] = parameters;
  const takesCell = sole && parameters.length === 1 && !action?.target_type && /^(cell|position|square)$/.test(sole.name);
  return (
    <form class="card stack yours" onSubmit={submits(playFields)}>
      <h2>
        Your turn, as {turn.entity}{" "}
        <span class="quiet">
          until <When at={turn.due_at} />
        </span>
      </h2>
      {question && (
        <Sight perception={question.perception} off={busy} play={takesCell ? (cell) => play("", { [sole.name]: cell }) : undefined} />
      )}
      <div class="fields">
        <label>
          Action
          <select value={name} onChange={(event) => choose(event.currentTarget.value)} ref={focusIfLost}>
            {[...turn.valid_actions, "pass"].map((valid) => (
              <option key={valid}>{valid}</option>
            ))}
          </select>
        </label>
        {action?.target_type && (
          <label>
            Target
            <input name="target" list={`targets-${turn.ask_id}`} required autocomplete="off" />
            <datalist id={`targets-${turn.ask_id}`}>
              {seen
                .filter(({ type }) => type === action.target_type)
                .map(({ id }) => (
                  <option key={id} value={id} />
                ))}
            </datalist>
          </label>
        )}
        {parameters.map((p) => (
          <Field key={`${name} ${p.name}`} parameter={p} />
        ))}
        <Button submits look="primary" off={busy}>
          Play
        </Button>
      </div>
      {action?.description && <p class="quiet">{action.description}</p>}
      <Failure error={error} />
    </form>
  );
}

/** The last turn's form has gone, and the focus with it. */
function focusIfLost(element: HTMLElement | null) {
  if (document.activeElement === document.body) element?.focus({ preventScroll: true });
}

function Field({ parameter: p }: { parameter: Parameter }) {
  const name = `parameter ${p.name}`;
  if (p.type === "bool")
    return (
      <label>
        {p.name}
        <select name={name}>
          <option value="" />
          <option>true</option>
          <option>false</option>
        </select>
      </label>
    );
  if (!isNumber(p))
    return (
      <label>
        {p.name}
        <input name={name} required={p.required} autocomplete="off" />
      </label>
    );
  return (
    <label>
      {p.name}
      <input name={name} type="number" required={p.required} min={p.min} max={p.max} step={p.type === "int" ? 1 : "any"} />
    </label>
  );
}
