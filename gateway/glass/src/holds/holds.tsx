import { Timeline } from "../chat/timeline";
import type { Ask, Hold, ListHoldsResponse } from "../door/types";
import { useDoor } from "../door/use";
import { Heading, Tabs, Waiting } from "../parts/parts";
import { href } from "../route";
import { FirstSteps } from "../steps";
import { HoldCard } from "./card";
import { Queue } from "./queue";

const mostCounted = 99;

/** How many holds wait for this person, as text. It is undefined until that is known. */
export function useHoldCount(): string | undefined {
  const { data } = useDoor<ListHoldsResponse>(`holds?for_me=true&page_size=${mostCounted}`, "hold person");
  return data && `${data.holds.length}${data.next_page_token && "+"}`;
}

const tabs: [string, string][] = [
  ["", "For me"],
  ["all", "Everyone’s"],
];

/** The holds that wait for this person, or with an id "all" that wait, or that one. */
export function Inbox({ id }: { id: string }) {
  return (
    <div class="view narrow inbox" key={id}>
      <Heading title="Inbox" about="An act with consequences waits here until the right people say Yes." />
      <Tabs view="holds" current={id} tabs={tabs} />
      {id === "" && (
        <>
          <Queue
            path="holds?for_me=true"
            empty={
              <>
                Nothing waits for you. What has been decided is in <a href={href("audit", "holds")}>Audit</a>.
              </>
            }
          />
          <FirstSteps />
        </>
      )}
      {id === "all" && (
        <>
          <Queue path="holds?status=unknown" />
          <Queue path="holds?status=open" empty="Nothing waits for a Yes." />
        </>
      )}
      {id !== "" && id !== "all" && <Story id={id} />}
    </div>
  );
}

/** One hold, and all that its ask has been through. */
function Story({ id }: { id: string }) {
  const { data: hold, error } = useDoor<Hold>(`holds/${encodeURIComponent(id)}`, `holds/${id} person`);
  const ask = useDoor<Ask>(hold && `asks/${hold.ask_id}`, `holds/${id} asks/${hold?.ask_id}`).data;
  if (!hold) return <Waiting error={error} />;
  return (
    <>
      <HoldCard hold={hold} />
      {ask && <Timeline ask={ask} />}
    </>
  );
}
