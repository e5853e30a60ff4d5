import { useRef } from "preact/hooks";
import type { Hold } from "../door/types";
import { useList } from "../door/use";
import { Heading, Paged, Tabs } from "../parts/parts";
import { href } from "../route";
import { HoldById, HoldCard } from "./card";

const mostCounted = 99;

/** How many holds wait on a person, or "" if none does. */
export function useHoldCount(): string {
  const lists = [
    useList<Hold>("holds?status=open", "holds", "hold", mostCounted),
    useList<Hold>("holds?status=unknown", "holds", "hold", mostCounted),
  ];
  const n = lists.reduce((sum, list) => sum + (list.data?.length ?? 0), 0);
  return n ? `${n}${lists.some((list) => list.next) ? "+" : ""}` : "";
}

/** The holds that wait, or with an id "all" of them or that one. */
export function Holds({ id }: { id: string }) {
  return (
    <div class="view" key={id}>
      <Heading title="Holds" about="An act with consequences waits here until the right people say Yes." />
      <Tabs
        view="holds"
        current={id}
        tabs={[
          ["", "Waiting"],
          ["all", "History"],
        ]}
      />
      {id === "" ? <WaitingHolds /> : id === "all" ? <History /> : <HoldById id={id} takesFocus />}
    </div>
  );
}

function WaitingHolds() {
  const unknown = useList<Hold>("holds?status=unknown", "holds", "hold", 10);
  const open = useList<Hold>("holds?status=open", "holds", "hold", 10);
  // Only the first hold that is shown takes the focus, or one key would go on to cancel the next.
  const first = useRef("");
  first.current ||= open.data?.[0]?.id ?? "";
  const above = unknown.data?.length ?? 0;
  const order = [...(unknown.data ?? []), ...(open.data ?? [])].map((hold) => hold.id);
  const cards = (holds: Hold[]) =>
    holds.map((hold) => (
      <HoldCard key={hold.id} hold={hold} place={order.slice(0, order.indexOf(hold.id)).join()} takesFocus={hold.id === first.current} />
    ));
  return (
    <>
      {(above > 0 || unknown.back) && (
        <Paged list={unknown} empty="There are no more of unknown outcome.">
          {cards}
        </Paged>
      )}
      {(!above || open.data?.length !== 0 || open.back) && (
        <Paged
          list={open}
          empty={
            <>
              Nothing waits for a Yes. To see a hold, say “open floor ops” in <a href={href("chat")}>the chat</a>.
            </>
          }
        >
          {cards}
        </Paged>
      )}
    </>
  );
}

function History() {
  const list = useList<Hold>("holds", "holds", "hold", 10);
  return (
    <Paged
      list={list}
      empty={
        <>
          Nothing has been held yet. To see a hold, say “open floor ops” in <a href={href("chat")}>the chat</a>.
        </>
      }
    >
      {(holds) => holds.map((hold) => <HoldCard key={hold.id} hold={hold} place={holds[0]?.id} />)}
    </Paged>
  );
}
