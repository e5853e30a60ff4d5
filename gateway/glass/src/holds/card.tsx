import { useState } from "preact/hooks";
import type { Hold, Impact } from "../door/types";
import { useDoor } from "../door/use";
import { Status, Waiting, When } from "../parts/parts";
import { sentence } from "../parts/words";
import { Decide, Resolve } from "./decide";
import { Exact } from "./exact";

/** place is anything that changes when the card moves on the screen. */
export function HoldCard({ hold, place = "", takesFocus = false }: { hold: Hold; place?: string; takesFocus?: boolean }) {
  const waits = hold.status === "open" || hold.status === "unknown";
  return (
    <article class={`card stack hold ${waits ? hold.class : ""}`} aria-label={`Hold on ${hold.act}`}>
      <div class="line">
        <Status of={hold.class} />
        {hold.status !== "open" && <Status of={hold.status} />}
        <span class="quiet">
          Asked by {hold.asked_by} at {hold.scope} ·{" "}
          {hold.status === "open" ? (
            <>
              expires <When at={hold.expires_at} />
            </>
          ) : (
            <When at={hold.opened_at} />
          )}
        </span>
      </div>
      <p class="words">
        <Exact text={hold.words} />
      </p>
      <div class="exact">
        <p>
          <code>{hold.act}</code>{" "}
          <span class="quiet" title={hold.digest}>
            SHA-256 {hold.digest.slice(0, 12)}…
          </span>
        </p>
        <pre>
          <Exact text={hold.arguments} />
        </pre>
      </div>
      {hold.status === "open" && hold.caller_left_at && (
        <p class="quiet">
          The agent that made this call stopped waiting <When at={hold.caller_left_at} />. A Yes runs it whether or not that comes back.
        </p>
      )}
      {hold.policies.length > 0 && <p class="quiet">Held by policy {hold.policies.join(" and ")}.</p>}
      {waits && <ExpectedImpact id={hold.id} />}
      {hold.status === "open" && <Decide hold={hold} place={place} takesFocus={takesFocus} />}
      {hold.status === "unknown" && <Resolve hold={hold} place={place} />}
      {!waits && <p class="quiet">{sentence(hold.why || `${hold.status} by ${hold.decided_by || "the cell"}`)}</p>}
    </article>
  );
}

export function HoldById({ id, place, takesFocus }: { id: string; place?: string; takesFocus: boolean }) {
  const { data, error } = useDoor<Hold>(`holds/${encodeURIComponent(id)}`, `holds/${id}`);
  return data ? <HoldCard hold={data} place={place} takesFocus={takesFocus} /> : <Waiting error={error} />;
}

function ExpectedImpact({ id }: { id: string }) {
  const [open, setOpen] = useState(false);
  const { data, error } = useDoor<Impact>(open ? `holds/${id}/impact` : undefined);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Expected impact?</summary>
      {open && !data && <Waiting error={error} />}
      <ul class="touches">
        {data?.touches.map(({ kind, name, words }) => (
          <li key={kind + name + words}>
            <span class="name">
              {kind} {name}
            </span>{" "}
            {words}
          </li>
        ))}
      </ul>
    </details>
  );
}
