import type { Body } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { askFor } from "../holds/filed";
import { Field, type Fields, Form, LevelField, namesIn } from "../parts/form";
import { Paged, Row } from "../parts/parts";
import { usd } from "../parts/words";
import { href } from "../route";

/** A seat below the universe is not told what was spent, which is not to say that nothing was. */
function today({ mind, spend_today, usd_today, tokens_today }: Body) {
  if (!mind || !spend_today) return "";
  const dollars = `${usd(spend_today.usd)}${usd_today === undefined ? "" : ` of ${usd(usd_today)}`}`;
  const used = Number(spend_today.tokens_in) + Number(spend_today.tokens_out);
  const tokens = tokens_today === undefined ? "" : `, ${used.toLocaleString()} of ${Number(tokens_today).toLocaleString()} tokens`;
  return `${dollars}${tokens} today`;
}

export function Crew() {
  const { governs } = useHere();
  const list = useList<Body>("bodies", "bodies", "body hop");
  return (
    <>
      <Paged list={list} empty="No body is seated within your level.">
        {(bodies) => (
          <ul class="rows">
            {bodies.map((body) => (
              <Row
                key={body.name}
                name={body.built_in || body.outside ? body.name : <a href={href("studio", `agent:${body.name}`)}>{body.name}</a>}
                states={[body.rung]}
                side={today(body)}
              >
                <p>{body.about}</p>
                <p>{[body.scope, body.mind && `thinks with ${body.mind}`, body.tools.join(", ")].filter(Boolean).join(" · ")}</p>
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      {governs && <AddAgent />}
    </>
  );
}

function add(field: Fields) {
  const agent = { name: field("name"), prompt: field("prompt"), tools: namesIn(field("tools")), scope: field("scope") || undefined };
  return askFor("manifest:apply", { manifest: JSON.stringify({ crew: [agent] }) });
}

function AddAgent() {
  const about = (
    <>
      It holds for a Yes, and replaces any of its name. To try one out first, use <a href={href("studio")}>the Studio</a>.
    </>
  );
  return (
    <Form title="Add an agent" about={about} verb="Add it" send={add}>
      <Field label="Name" name="name" required placeholder="clerk" />
      <Field label="Tools" name="tools" placeholder="bank/*" />
      <LevelField />
      <Field label="Prompt" name="prompt" required placeholder="You pay invoices." wide />
    </Form>
  );
}
