import type { Act, Ask } from "../door/types";
import { Status } from "../parts/parts";
import { hasEnded, series, some } from "../parts/words";
import { href } from "../route";

/** An ask's status. One that ended badly says beside that what had been done, since that cannot be taken back. */
export function AskStatus({ status, acts }: { status: string; acts: Act[] }) {
  const told = (outcome: string, words: string) => {
    const names = [...new Set(acts.filter((act) => act.outcome === outcome).map(({ act }) => act))];
    const named = names.length > 2 ? some(names.length, "tool") : series(names);
    return hasEnded(status) && status !== "replied" && names.length > 0 && <span class="status wary">{`but ${named} ${words}`}</span>;
  };
  return (
    <>
      <Status of={status} />
      {told("ran", "ran")}
      {told("unknown", "may have run")}
    </>
  );
}

const outcomes: Record<string, string> = { ran: "ran", error: "did not succeed", unknown: "may have run: its outcome is unknown" };

/** The calls outside the cell. They are laid open if the reply is not the whole story. */
export function Acts({ ask }: { ask: Ask }) {
  if (!ask.acts.length) return null;
  const unknown = ask.acts.filter((act) => act.outcome === "unknown").length;
  return (
    <details class="journey" open={hasEnded(ask.status) && (unknown > 0 || ask.status !== "replied")}>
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
