// What can be searched for: how each is drawn, and its columns in an export.
import type { ComponentChildren } from "preact";
import type { Call, Hold } from "../door/types";
import { Arguments } from "../holds/arguments";
import { readCall } from "../holds/card";
import { Row, When } from "../parts/parts";
import { brief, sentence, series } from "../parts/words";
import { href } from "../route";

export type Kind<Item> = {
  name: string;
  toolKey: string;
  toolLabel: string;
  draw: (item: Item) => ComponentChildren;
  columns: Record<string, (item: Item) => string | null>;
};

/** Long arguments are for the story that a row leads to. */
const Brief = ({ text }: { text: string }) => (text.length > 600 ? <code>{brief(text, 300)}</code> : <Arguments text={text} />);

const people = (asker: string, approvers: string[], none: string) =>
  `Asked by ${asker} · ${approvers.length ? `Yes from ${series(approvers)}` : none}`;

export const calls: Kind<Call> = {
  name: "calls",
  toolKey: "tool",
  toolLabel: "Tool",
  draw: (call) => (
    <Row
      key={call.id}
      name={<a href={call.hold_id ? href("holds", call.hold_id) : href("ask", call.ask_id)}>{call.tool}</a>}
      states={[call.outcome]}
      side={<When at={call.at} exact />}
    >
      <Brief text={call.arguments} />
      <p>
        {people(call.asked_by, call.confirmed_by, "routine")} · {call.body}
      </p>
      {call.result && <p>It answered: {brief(call.result, 200)}</p>}
      {call.note && <p class="note">{sentence(call.note)}</p>}
    </Row>
  ),
  columns: {
    at: (call) => call.at,
    tool: (call) => call.tool,
    arguments: (call) => call.arguments,
    asked_by: (call) => call.asked_by,
    confirmed_by: (call) => call.confirmed_by.join(" "),
    outcome: (call) => call.outcome,
    result: (call) => call.result,
    policies: (call) => call.policies.join(" "),
    body: (call) => call.body,
    scope: (call) => call.scope,
    id: (call) => call.id,
    ask_id: (call) => call.ask_id,
    hold_id: (call) => call.hold_id,
    note: (call) => call.note,
  },
};

export const holds: Kind<Hold> = {
  name: "holds",
  toolKey: "act",
  toolLabel: "Tool or act",
  draw: (hold) => (
    <Row
      key={hold.id}
      name={<a href={href("holds", hold.id)}>{hold.act}</a>}
      states={[hold.status]}
      side={<When at={hold.opened_at} exact />}
    >
      {readCall(hold) ? <Brief text={hold.arguments} /> : <p>{brief(hold.words, 300)}</p>}
      <p>{people(hold.asked_by, hold.confirmed_by, "no Yes")}</p>
      {hold.why && <p>{sentence(hold.why)}</p>}
    </Row>
  ),
  columns: {
    opened_at: (hold) => hold.opened_at,
    act: (hold) => hold.act,
    arguments: (hold) => hold.arguments,
    asked_by: (hold) => hold.asked_by,
    status: (hold) => hold.status,
    yeses: (hold) => hold.yeses.map(({ person, at }) => (at ? `${person} at ${at}` : person)).join("; "),
    decided_by: (hold) => hold.decided_by,
    decided_at: (hold) => hold.decided_at,
    why: (hold) => hold.why,
    policies: (hold) => hold.policies.join(" "),
    class: (hold) => hold.class,
    scope: (hold) => hold.scope,
    id: (hold) => hold.id,
    digest: (hold) => hold.digest,
  },
};
