import { query } from "../door/call";
import type { Ask } from "../door/types";
import { useList } from "../door/use";
import { Heading, Paged, Row, Tabs, When } from "../parts/parts";
import { brief, capital, gist } from "../parts/words";
import { href } from "../route";
import { AskStatus } from "./acts";

const statuses = ["working", "held", "parked", "replied", "refused", "failed", "cancelled"];

export function AskRows({ asks }: { asks: Ask[] }) {
  return (
    <ul class="rows">
      {asks.map((ask) => (
        <Row
          key={ask.id}
          name={<a href={href("ask", ask.id)}>{brief(gist(ask.text, ask.parent), 120)}</a>}
          side={<When at={ask.asked_at} />}
        >
          <AskStatus {...ask} /> {ask.asked_by} → {ask.target}
          {ask.reply && `: ${brief(ask.reply, 120)}`}
        </Row>
      ))}
    </ul>
  );
}

/** Every ask within the seat's level; id is a status to narrow them to. */
export function Asks({ id }: { id: string }) {
  const list = useList<Ask>(query("asks", { status: id }), "asks", "ask note");
  return (
    <div class="view">
      <Heading title="All asks" about="Everyone’s, within your level, newest first." />
      <Tabs view="asks" current={id} tabs={[["", "All"], ...statuses.map((status): [string, string] => [status, capital(status)])]} />
      <Paged
        list={list}
        empty={
          <>
            No ask {id ? `is ${id}` : "has been made"}. <a href={href("chat", "new")}>Ask something</a>.
          </>
        }
      >
        {(asks) => <AskRows asks={asks} />}
      </Paged>
    </div>
  );
}
