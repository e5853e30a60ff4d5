import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post } from "../door/call";
import type { Hold } from "../door/types";
import { useAction } from "../door/use";
import { useHere } from "../here";
import { Failure } from "../parts/parts";
import { sentence } from "../parts/words";
import { href } from "../route";
import { Deliberate } from "./deliberate";

/** Whether the person is in the middle of typing, so that their next key is not meant for a hold. */
function isTyping() {
  const { activeElement: at } = document;
  return (at instanceof HTMLTextAreaElement || at instanceof HTMLInputElement) && at.value !== "";
}

/** Cancel and Yes, for a hold that is open. */
export function Decide({ hold, place, takesFocus }: { hold: Hold; place: string; takesFocus: boolean }) {
  const { seat } = useHere();
  const { run, busy, error } = useAction();
  const [code, setCode] = useState("");
  const cancel = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (takesFocus && !isTyping()) cancel.current?.focus();
  }, [takesFocus]);

  // A master's click counts only once the code has been given.
  const codeDue = hold.needs.some((need) => need.what === "code");
  const mine = hold.needs.filter((need) => need.from.includes(seat.person) && !(need.what === "click" && codeDue));
  const needsCode = mine.some((need) => need.what === "code");
  const confirm = () => run(() => post(`holds/${hold.id}:confirm`, needsCode ? { code: code.trim() } : {}).finally(() => setCode("")));
  return (
    <>
      <p>
        {hold.confirmed_by.length > 0 && `It has the Yes of ${hold.confirmed_by.join(" and ")}. `}
        {sentence(hold.why)}
      </p>
      {needsCode && (
        <label class="code">
          Code from your authenticator
          <input value={code} onInput={(event) => setCode(event.currentTarget.value)} inputMode="numeric" autocomplete="one-time-code" />
        </label>
      )}
      {needsCode && seat.role === "owner" && (
        <p class="quiet">
          No authenticator yet? <a href={href("house", "people")}>Enrol the name owner</a> first.
        </p>
      )}
      <div class="line">
        <button
          ref={cancel}
          type="button"
          class="primary"
          aria-disabled={busy}
          onKeyDown={(event) => event.repeat && event.key !== "Tab" && event.preventDefault()}
          onClick={() => run(() => post(`holds/${hold.id}:cancel`))}
        >
          Cancel
        </button>
        {mine.length > 0 && (
          <Deliberate place={place} off={busy || (needsCode && !code.trim())} act={confirm}>
            Yes
          </Deliberate>
        )}
        {mine.length > 0 && <span class="quiet keys">Yes takes a click or the space bar, never Return.</span>}
      </div>
      <Failure
        error={error}
        barred={
          needsCode
            ? "Wait for a new code and try again. Three wrong codes cancel the hold."
            : "Only its asker, an approver or a master may decide it."
        }
      />
    </>
  );
}

/** The three things that can be said of an act whose outcome is unknown. */
export function Resolve({ hold, place }: { hold: Hold; place: string }) {
  const { run, busy, error } = useAction();
  const outcomes = [
    ["ran", "It ran"],
    ["not-run", "It did not run"],
    ["retry", "Try it again"],
  ];
  return (
    <>
      <p class="note">{sentence(hold.why)}</p>
      <div class="line">
        {outcomes.map(([outcome, label]) => (
          <Deliberate key={outcome} place={place} off={busy} act={() => run(() => post(`holds/${hold.id}:resolve`, { outcome }))}>
            {label}
          </Deliberate>
        ))}
      </div>
      <Failure error={error} barred="Only someone whose Yes would count may resolve it." />
    </>
  );
}
