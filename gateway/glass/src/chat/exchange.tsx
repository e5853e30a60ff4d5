import { useRef } from "preact/hooks";
import { useNames } from "../door/names";
import type { Ask } from "../door/types";
import { useHere } from "../here";
import { HoldById } from "../holds/card";
import { Act } from "../parts/button";
import { Markdown } from "../parts/markdown";
import { When } from "../parts/parts";
import { brief, costOf, duration, hasEnded, some } from "../parts/words";
import { href } from "../route";
import { Acts, AskStatus } from "./acts";
import { useDraft } from "./draft";
import { Listing } from "./listing";
import { Progress } from "./progress";
import { Thumbs } from "./thumbs";

/** The cell's own bodies and offices, here or in a peer. Unless one has used a model, it quotes people, or speaks plainly. */
const quoting = /^(echo|librarian|kernel|planner|toolkeeper)(@|$)|^(toolset|person):/;

/** Whether a reply is a model's or an agent's own writing, and so Markdown. */
const isComposed = ({ target, status, spend, peer_spend }: Ask) =>
  (status === "replied" || !hasEnded(status)) && (spend !== null || peer_spend !== null || !quoting.test(target));

/** showsHold is unset for an ask that waits on another's hold. whole shows all its words, and leaves its steps to a timeline. */
type Props = { ask: Ask; streams: boolean; showsHold?: boolean; whole?: boolean };

/** One ask, and what has come of it. A hold that was seen waiting stays, with its outcome. */
export function Exchange({ ask, streams, showsHold = true, whole }: Props) {
  const { seat, cell, governs } = useHere();
  const draft = useDraft(ask.id, streams);
  const nameOf = useNames(ask.through);
  const hold = useRef("");
  if (ask.status === "held") hold.current = showsHold ? ask.hold_id : "";
  const mine = ask.asked_by === seat.person;
  const direct = mine && !ask.through.length;
  const reply = ask.reply || draft;
  return (
    <article class="exchange">
      <div class={direct ? "said" : "said other"}>
        {!direct && <span class="label">{[ask.asked_by, ...ask.through.map(nameOf)].join(" → ")}</span>}
        {direct || whole ? ask.text : brief(ask.text, 400)}
      </div>
      <div class="answer">
        <div class="line">
          <span class="name">{ask.target}</span>
          {ask.kind !== "thought" && <span class={`chip ${ask.kind}`}>{ask.kind}</span>}
          {ask.status !== "replied" && <AskStatus {...ask} />}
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
        {hold.current && <HoldById key={hold.current} id={hold.current} besideAsk />}
        <div aria-live="polite" aria-busy={ask.status === "working"}>
          {!reply ? <Progress ask={ask} /> : <Reply ask={ask} text={reply} />}
        </div>
        <Acts ask={ask} />
        {!whole && <Journey ask={ask} />}
      </div>
    </article>
  );
}

function Reply({ ask, text }: { ask: Ask; text: string }) {
  if (isComposed(ask)) return <Markdown text={text} />;
  return ask.target === "kernel" ? <Listing text={text} /> : <p class="markdown">{text}</p>;
}

function Journey({ ask }: { ask: Ask }) {
  const began = Date.parse(ask.asked_at ?? "");
  return (
    <details class="journey">
      <summary>Journey · {some(ask.journey.length, "step")}</summary>
      <ol>
        {ask.journey.map(({ at, words }) => (
          <li key={`${at}${words}`}>
            {words} <span class="after">+{duration(Math.max(0, Date.parse(at ?? "") - began))}</span>
          </li>
        ))}
      </ol>
      <p>
        {costOf(ask) && `${costOf(ask)} · `}
        <a href={href("ask", ask.id)}>See its timeline</a>
      </p>
    </details>
  );
}
