import type { Body } from "../door/types";
import { useList } from "../door/use";
import { Paged, Row } from "../parts/parts";
import { usd } from "../parts/words";

function today({ mind, spend_today, usd_today, tokens_today }: Body) {
  const dollars = `${usd(spend_today?.usd ?? 0)}${usd_today === undefined ? "" : ` of ${usd(usd_today)}`}`;
  const used = Number(spend_today?.tokens_in ?? 0) + Number(spend_today?.tokens_out ?? 0);
  const tokens = tokens_today === undefined ? "" : `, ${used.toLocaleString()} of ${Number(tokens_today).toLocaleString()} tokens`;
  return mind && `${dollars}${tokens} today`;
}

export function Crew() {
  const list = useList<Body>("bodies", "bodies", "body hop");
  return (
    <Paged
      list={list}
      empty={
        <>
          No body is seated within your level. Add one to the manifest, and run <code>cellward apply</code>.
        </>
      }
    >
      {(bodies) => (
        <ul class="rows">
          {bodies.map((body) => (
            <Row key={body.name} name={body.name} states={[body.rung]} side={today(body)}>
              <p>{body.about}</p>
              <p>{[body.scope, body.mind && `thinks with ${body.mind}`, body.tools.join(", ")].filter(Boolean).join(" · ")}</p>
            </Row>
          ))}
        </ul>
      )}
    </Paged>
  );
}
