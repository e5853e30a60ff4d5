import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Mind } from "../door/types";
import { useAction, useList } from "../door/use";
import { useHere } from "../here";
import { Failure, Paged, Row, submits } from "../parts/parts";
import { spent } from "../parts/words";
import { askFor, Holding } from "../watches/ask";
import { where } from "./shelf";

type Finding = { name: string; outcome: string; words: string };

export function Minds() {
  const { governs } = useHere();
  const list = useList<Mind>("minds", "minds", "mind hop");
  return (
    <>
      <Paged
        list={list}
        empty={
          <>
            This cell has no mind, so only bodies that need no model can answer. Give it one with{" "}
            <code>cellward mind add NAME URL MODEL</code>, or in the manifest.
          </>
        }
      >
        {(minds) => (
          <ul class="rows">
            {minds.map(({ name, api, model, url, url_env, spend, why, stand_in }) => (
              <Row key={name} name={name} states={[api, why && "unhealthy"]} side={spend && spent(spend)}>
                <p>{[model, where(url, url_env)].filter(Boolean).join(" at ")}</p>
                {why && <p>{why}</p>}
                {stand_in && <p>Mind {stand_in} answers in its place.</p>}
                {governs && <Governing mind={name} />}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      {governs && <AddMind />}
    </>
  );
}

function Governing({ mind }: { mind: string }) {
  const { run, busy, error } = useAction();
  const [findings, setFindings] = useState<Finding[]>([]);
  const door = `minds/${encodeURIComponent(mind)}`;
  const check = async () => setFindings((await post<{ findings: Finding[] }>(`${door}:check`)).findings);
  return (
    <>
      <p>
        <button type="button" class="small" aria-label={`Check ${mind}`} aria-disabled={busy} onClick={() => run(check)}>
          Check
        </button>{" "}
        <Holding door={`${door}:remove`} label={`Take away ${mind}`}>
          Take away
        </Holding>
      </p>
      <div role="status">
        {findings.map(({ name, outcome, words }) => (
          <p key={words}>
            {name}, {outcome}: {words}
          </p>
        ))}
      </div>
      <Failure error={error} />
    </>
  );
}

const fields = [
  { name: "name", label: "Name", required: true },
  { name: "url", label: "Its server’s URL", required: true },
  { name: "model", label: "Model", required: true },
  { name: "key_env", label: "The variable that has its key", required: false },
];

function AddMind() {
  const { run, busy, error } = useAction();
  const send = (field: (name: string) => string) =>
    run(() => askFor("minds", Object.fromEntries(fields.map(({ name }) => [name, field(name).trim()]))));
  return (
    <form class="card stack" onSubmit={submits(send)}>
      <h2>Add a mind</h2>
      <p class="quiet">It holds for a Yes.</p>
      <div class="fields">
        {fields.map(({ name, label, required }) => (
          <label key={name}>
            {label}
            <input name={name} required={required} autocapitalize="off" />
          </label>
        ))}
        <button type="submit" class="primary" aria-disabled={busy}>
          Add it
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}
