import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { CheckMindResponse, Mind, MindFinding } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { askFor, Holding } from "../holds/filed";
import { Do } from "../parts/button";
import { Field, type Fields, Form } from "../parts/form";
import { Paged, Row } from "../parts/parts";
import { spent } from "../parts/words";
import { where } from "./shelf";

export function Minds() {
  const { governs } = useHere();
  const list = useList<Mind>("minds", "minds", "mind hop");
  return (
    <>
      <Paged list={list} empty="This cell has no model, so only bodies that need none can answer.">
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
  const [findings, setFindings] = useState<MindFinding[]>([]);
  const door = `minds/${encodeURIComponent(mind)}`;
  const check = async () => setFindings((await post<CheckMindResponse>(`${door}:check`)).findings);
  return (
    <>
      <p class="line levers">
        <Do label={`Check ${mind}`} action={check}>
          Check
        </Do>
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
    </>
  );
}

const add = (field: Fields) =>
  askFor("minds", {
    name: field("name"),
    url: field("url"),
    model: field("model"),
    key_env: field("key_env"),
    usd_per_mtok_in: Number(field("in")),
    usd_per_mtok_out: Number(field("out")),
  });

function AddMind() {
  return (
    <Form
      title="Add a model"
      about="It holds for a Yes. A key stays in the nodes’ environment, and never passes through here."
      verb="Add it"
      send={add}
    >
      <Field label="Name" name="name" required placeholder="local" />
      <Field label="Its server’s URL" name="url" required placeholder="http://127.0.0.1:11434" wide />
      <Field label="Model" name="model" required placeholder="qwen3" />
      <Field label="The variable that has its key" name="key_env" wide />
      <Field label="$ a million tokens in" name="in" type="number" min="0" step="any" />
      <Field label="$ a million tokens out" name="out" type="number" min="0" step="any" />
    </Form>
  );
}
