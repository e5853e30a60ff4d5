import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useNames } from "../door/names";
import type { Ask, HeldCall, Hold, Impact } from "../door/types";
import { useDoor } from "../door/use";
import { Status, Waiting, When } from "../parts/parts";
import { brief, hasEnded, sentence, series } from "../parts/words";
import { href } from "../route";
import { Arguments, Bytes } from "./arguments";
import { Limits, Similar } from "./context";
import { Decide, Resolve } from "./decide";
import { Exact } from "./exact";

/** Parts the words of a tool call's hold into its caller and whatever follows its arguments. It gives nothing for any other act. */
export function readCall({ words, act, arguments: text }: Hold): { caller: string; warning: string } | undefined {
  const caller = words.slice(0, words.indexOf(" "));
  const long = `${new TextEncoder().encode(text).length} bytes of arguments, which the hold shows in full`;
  const said = [text, long].map((told) => `${caller} calls ${act} with ${told}.`).find((start) => words.startsWith(start));
  return said ? { caller, warning: words.slice(said.length).trim() } : undefined;
}

/** besideAsk is set where its ask's words and reply are on the screen already. */
type Props = { besideAsk?: boolean; children?: ComponentChildren };

/** A request, all that an approver weighs it by, and then what came of it. */
export function HoldCard({ hold, besideAsk, children }: Props & { hold: Hold }) {
  const { id, ask_id, status } = hold;
  const call = readCall(hold);
  const held = useDoor<HeldCall>(call && `holds/${id}/call`, `holds/${id}`).data;
  const ask = useDoor<Ask>(besideAsk ? undefined : `asks/${ask_id}`, `asks/${ask_id}`, 60_000).data;
  const waits = status === "open" || status === "unknown";
  return (
    <article class={`card stack hold ${waits ? hold.class : "decided"}`} aria-label={`Hold on ${hold.act}`} tabIndex={-1}>
      <div class="line">
        <Status of={status === "open" ? hold.class : status} />
        <span class="quiet">
          {hold.scope} · <When at={hold.opened_at} />
          {status === "open" && (
            <>
              {" "}
              · expires <When at={hold.expires_at} />
            </>
          )}
        </span>
      </div>
      <p class="words">
        <Exact text={call ? `${call.caller} ${status === "open" ? "asks" : "asked"} to call ${hold.act}` : hold.words} />
        {held?.description && <span class="about">{brief(held.description, 200)}</span>}
      </p>
      {call && <Arguments text={hold.arguments} schema={held?.schema} />}
      {call?.warning && <p class="note">{call.warning}</p>}
      <Asker hold={hold} ask={ask} />
      {hold.policies.length > 0 && <p class="quiet">Held by policy {series(hold.policies)}.</p>}
      {status === "open" && held && <Limits uses={held.limits} />}
      <div class="folds">
        {waits && held && <Similar calls={held.similar} />}
        <ExactBytes hold={hold} />
        {waits && <ExpectedImpact hold={hold} />}
      </div>
      <div class="stack" aria-live="polite">
        <Yeses hold={hold} />
        {hold.why && <p class={status === "unknown" ? "note" : "standing"}>{sentence(hold.why)}</p>}
        {!waits && <Outcome hold={hold} held={held} reply={(!call || held) && ask && hasEnded(ask.status) ? ask.reply : ""} />}
      </div>
      {status === "open" && <Decide hold={hold} />}
      {status === "unknown" && <Resolve hold={hold} />}
      <div class="line apart">
        <a class="quiet" href={href("ask", ask_id)}>
          Its ask, step by step
        </a>
        {children}
      </div>
    </article>
  );
}

export function HoldById({ id, ...rest }: Props & { id: string }) {
  const { data, error } = useDoor<Hold>(`holds/${encodeURIComponent(id)}`, `holds/${id} person`);
  return data ? <HoldCard hold={data} {...rest} /> : <Waiting error={error} />;
}

function Asker({ hold, ask }: { hold: Hold; ask?: Ask }) {
  const nameOf = useNames(ask?.through ?? []);
  const said = ask && !hold.words.startsWith(ask.text) ? ask.text : "";
  return (
    <>
      <p class="asker">
        <span class="quiet">
          Asked by <strong>{hold.asked_by}</strong>
          {ask?.through.length ? `, through ${series(ask.through.map(nameOf))}` : ""}
          {said && ": "}
        </span>
        {said && (
          <q>
            <Exact text={brief(said, 400)} />
          </q>
        )}
      </p>
      {hold.asker_gone && <p class="note">Since asking, {hold.asked_by} has left the cell, or been revoked or suspended.</p>}
      {hold.status === "open" && hold.caller_left_at && (
        <p class="quiet">
          The agent that made this call stopped waiting <When at={hold.caller_left_at} />. A Yes runs it whether or not that comes back.
        </p>
      )}
    </>
  );
}

function Yeses({ hold }: { hold: Hold }) {
  if (!hold.yeses.length) return null;
  return (
    <ul class="yeses" aria-label="Yeses">
      {hold.yeses.map(({ person, at, passkey }) => (
        <li key={person}>
          <strong>{person}</strong> said Yes{" "}
          <span class="quiet">
            <When at={at} exact />
            {passkey && ", signed by passkey"}
          </span>
        </li>
      ))}
    </ul>
  );
}

const endings: Record<string, string> = {
  ran: "It ran.",
  error: "It did not succeed.",
  unknown: "It has been sent, and has no answer yet.",
};

/** A Yes is not a payment, so this says what the tool made of the call. */
function Outcome({ hold, held, reply }: { hold: Hold; held?: HeldCall; reply: string }) {
  const call = held?.call;
  if (hold.retry_id) return <a href={href("holds", hold.retry_id)}>See the next attempt</a>;
  if (hold.status !== "confirmed") return null;
  if (!call) return reply ? <p class="result">{reply}</p> : null;
  return (
    <div class={`result ${call.outcome}`}>
      <strong>{endings[call.outcome]}</strong>
      {call.result && (
        <p>
          <span class="quiet">The tool answered: </span>
          {brief(call.result, 2000)}
        </p>
      )}
    </div>
  );
}

function ExactBytes({ hold }: { hold: Hold }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="exact" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Exact bytes</summary>
      {open && <Bytes text={hold.arguments} />}
      <p class="quiet">
        <code>{hold.act}</code>, SHA-256 <code>{hold.digest}</code>
      </p>
    </details>
  );
}

function ExpectedImpact({ hold: { id, act } }: { hold: Hold }) {
  const [open, setOpen] = useState(act === "words.erase"); // Its words do not say what it would erase.
  const { data, error } = useDoor<Impact>(open ? `holds/${id}/impact` : undefined);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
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
