import type { Body, Mind } from "../door/types";
import { useList } from "../door/use";
import { Paged, Row } from "../parts/parts";
import { spent, usd } from "../parts/words";

function today({ mind, spend_today, usd_today, tokens_today }: Body) {
  const dollars = `${usd(spend_today?.usd ?? 0)}${usd_today === undefined ? "" : ` of ${usd(usd_today)}`}`;
  const used = Number(spend_today?.tokens_in ?? 0) + Number(spend_today?.tokens_out ?? 0);
  const tokens = tokens_today === undefined ? "" : `, ${used.toLocaleString()} of ${Number(tokens_today).toLocaleString()} tokens`;
  return mind && `${dollars}${tokens} today`;
}

import { where } from "./shelf";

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

export function Minds() {
  const list = useList<Mind>("minds", "minds", "mind hop");
  return (
    <Paged
      list={list}
      empty={
        <>
          This cell has no mind, so only bodies that need no model can answer. Give it one with{" "}
          <code>cellward up --mind URL --model NAME</code>, or in the manifest.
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
            </Row>
          ))}
        </ul>
      )}
    </Paged>
  );
}
