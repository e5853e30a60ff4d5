import type { Ask } from "../door/types";
import { useHere } from "../here";
import { HoldById } from "../holds/card";
import { Markdown } from "../parts/markdown";
import { Act, Status, When } from "../parts/parts";
import { brief, hasEnded, sentence, some, spent } from "../parts/words";
import { href } from "../route";
import { useDraft } from "./draft";
import { Thumbs } from "./thumbs";

/** One ask, and what has come of it. Its hold is shown if it is given a place. */
export function Exchange({ ask, streams, holdPlace }: { ask: Ask; streams: boolean; holdPlace?: string }) {
  const { seat, cell, governs } = useHere();
  const draft = useDraft(ask.id, streams);
  const mine = ask.asked_by === seat.person;
  const direct = mine && !ask.through.length;
  return (
    <article class="exchange">
      <div class={direct ? "said" : "said other"}>
        {!direct && <span class="label">{[ask.asked_by, ...ask.through].join(" → ")}</span>}
        {direct ? ask.text : brief(ask.text, 400)}
      </div>
      <div class="answer">
        <div class="line">
          <span class="name">{ask.target}</span>
          {ask.kind !== "thought" && <span class={`chip ${ask.kind}`}>{ask.kind}</span>}
          {ask.status !== "replied" && <Status of={ask.status} />}
          <span class="quiet">
            <When at={ask.asked_at} />
          </span>
          {ask.through.some((who) => who.startsWith("intention ")) && (
            <a class="quiet" href={href("analyzer", "intention")}>
              See its intention
            </a>
          )}
          {!hasEnded(ask.status) && (mine || governs) && <Act door={`asks/${ask.id}:stop`}>Stop</Act>}
          {ask.served_by && ask.served_by !== cell.did && (mine || governs) && <Thumbs ask={ask} />}
        </div>
        <div aria-live="polite" aria-busy={ask.status === "working"}>
          {ask.reply || draft ? <Markdown text={ask.reply || draft} /> : <Progress ask={ask} />}
        </div>
        <Acts ask={ask} />
        {holdPlace && <HoldById key={ask.hold_id} id={ask.hold_id} place={holdPlace} takesFocus={mine} />}
        <Journey ask={ask} />
      </div>
    </article>
  );
}

function Progress({ ask }: { ask: Ask }) {
  if (ask.status === "held") return null;
  if (ask.status !== "parked") return <p class="quiet">{sentence(ask.journey.at(-1)?.words ?? ask.status)}</p>;
  return (
    <p class="note">
      Cell {ask.target.split("@")[1]} cannot be reached just now, so this ask is parked. It is safe here, and will be answered once when the
      seam is back. <a href={href("map")}>See the map</a>
    </p>
  );
}

const outcomes = { ran: "ran", error: "did not succeed", unknown: "may have run: its outcome is unknown" };

/** The calls outside the cell. They are laid open if the reply is not the whole story. */
function Acts({ ask }: { ask: Ask }) {
  if (!ask.acts.length) return null;
  const ended = hasEnded(ask.status);
  const unknown = ask.acts.filter((act) => act.outcome === "unknown").length;
  return (
    <details class="journey" open={ended && (unknown > 0 || ask.status !== "replied")}>
      <summary>
        Acts · {some(ask.acts.length, "call")}
        {unknown > 0 && `, ${unknown} with no known outcome`}
      </summary>
      <ol>
        {ask.acts.map(({ act, hold_id, outcome, cell }, n) => (
          <li key={n}>
            {hold_id && !cell ? <a href={href("holds", hold_id)}>{act}</a> : act}
            {cell && ` in cell ${cell}`} {outcomes[outcome]}
          </li>
        ))}
      </ol>
    </details>
  );
}

function Journey({ ask }: { ask: Ask }) {
  const began = Date.parse(ask.asked_at ?? "");
  const since = (ms: number) => (ms < 1000 ? `${ms} ms` : ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`);
  return (
    <details class="journey">
      <summary>Journey · {some(ask.journey.length, "step")}</summary>
      <ol>
        {ask.journey.map(({ at, words }) => (
          <li key={`${at}${words}`}>
            {words} <span class="after">+{since(Math.max(0, Date.parse(at ?? "") - began))}</span>
          </li>
        ))}
      </ol>
      <p>
        {ask.spend && `${spent(ask.spend)} · `}
        <a href={href("analyzer", ask.marker)}>See it in the Analyzer</a>
      </p>
    </details>
  );
}
