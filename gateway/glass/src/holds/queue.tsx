import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { post } from "../door/call";
import type { ConfirmHoldsResponse, Hold } from "../door/types";
import { useDoor, useList } from "../door/use";
import { useHere } from "../here";
import { Empty, Pager, Waiting } from "../parts/parts";
import { some } from "../parts/words";
import { HoldCard } from "./card";
import { Choice, type Proof, wants } from "./decide";

const pageSize = 10;
const mostShown = 20;

/** The holds that have been on the screen, in the places where they first were. Only an unknown outcome comes in ahead. */
function withArrivals(shown: Hold[], listed: Hold[]): Hold[] {
  const kept = shown.map((hold) => listed.find(({ id }) => id === hold.id) ?? hold);
  const arrivals = listed.filter((hold) => !kept.includes(hold)).slice(0, mostShown - kept.length);
  const unknown = arrivals.filter(({ status }) => status === "unknown");
  return [...unknown, ...kept, ...arrivals.filter((hold) => !unknown.includes(hold))];
}

/** Holds that wait. One that is decided stays where it was, with its outcome, until the person clears it away. */
export function Queue({ path, empty }: { path: string; empty?: ComponentChildren }) {
  const { seat } = useHere();
  const list = useList<Hold>(path, "holds", "hold person", pageSize);
  const shown = useRef<Hold[]>([]);
  const [chosenIDs, choose] = useState<string[]>([]);
  const listed = list.data ?? [];
  shown.current = withArrivals(shown.current, listed);

  const afresh = (then?: () => void) => () => {
    shown.current = [];
    choose([]);
    then?.();
  };
  const decidable = listed.filter((hold) => shown.current.includes(hold) && wants(hold, seat.person));
  const chosen = decidable.filter(({ id }) => chosenIDs.includes(id));
  const flip = (id: string) => choose(chosenIDs.includes(id) ? chosenIDs.filter((other) => other !== id) : [...chosenIDs, id]);
  const passed = shown.current.some((hold) => !listed.includes(hold));
  const unshown = listed.some((hold) => !shown.current.includes(hold));
  return (
    <>
      {shown.current.map((hold) => (
        <Staying key={hold.id} hold={hold} listed={listed.includes(hold)}>
          {decidable.length > 1 && decidable.includes(hold) && (
            <label class="tick">
              <input type="checkbox" checked={chosen.includes(hold)} onChange={() => flip(hold.id)} />
              Decide with others
            </label>
          )}
        </Staying>
      ))}
      {!list.data && !passed && empty && <Waiting error={list.error} />}
      {list.data?.length === 0 && empty && <Empty>{empty}</Empty>}
      {passed && (
        <button type="button" class="turn" onClick={afresh()}>
          {unshown ? "Show the others that wait" : "Clear those that are done"}
        </button>
      )}
      <Pager number={list.number} back={list.back && afresh(list.back)} next={list.next && !unshown ? afresh(list.next) : undefined} />
      {chosen.length > 0 && <Together holds={chosen} />}
    </>
  );
}

/** A card that follows its own hold once the list has dropped that. */
function Staying({ hold, listed, children }: { hold: Hold; listed: boolean; children: ComponentChildren }) {
  const { data } = useDoor<Hold>(listed ? undefined : `holds/${hold.id}`, `holds/${hold.id}`);
  return <HoldCard hold={data ?? hold}>{children}</HoldCard>;
}

/** One decision for holds that were each ticked on their own card. The Yes names the bytes that each showed. */
function Together({ holds }: { holds: Hold[] }) {
  const { seat } = useHere();
  const confirm = async (proof: Proof) => {
    const { refused } = await post<ConfirmHoldsResponse>("holds:confirm", {
      ...proof,
      holds: holds.map(({ id, digest }) => ({ id, digest })),
    });
    if (refused.length)
      throw new Error(`${refused.length} of ${holds.length} did not take your Yes${proof.code ? "; check the code" : ""}`);
  };
  const cancel = (reason: string) => Promise.all(holds.map(({ id }) => post(`holds/${id}:cancel`, { reason })));
  return (
    <section class="card together" aria-label="Decide together" tabIndex={-1}>
      <Choice
        holds={holds}
        needsCode={holds.some((hold) => wants(hold, seat.person) === "code")}
        words={{ cancel: `Cancel ${some(holds.length, "hold")}`, yes: `Yes to ${some(holds.length, "hold")}` }}
        cancel={cancel}
        confirm={confirm}
      />
    </section>
  );
}
