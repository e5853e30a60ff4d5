import { useRef, useState } from "preact/hooks";
import { signYes } from "../access/passkey";
import { post } from "../door/call";
import type { Hold, PasskeyAnswer } from "../door/types";
import { useAction } from "../door/use";
import { useHere } from "../here";
import { Deliberate } from "../parts/button";
import { Failure } from "../parts/parts";
import { href } from "../route";

/** What an open hold wants of a person now: "code", another kind of need, or nothing. A click counts only after the code. */
export function wants({ needs }: Hold, person: string): string {
  const code = needs.find((need) => need.what === "code");
  return (code ? [code] : needs).find((need) => need.from.includes(person))?.what ?? "";
}

/** What comes with a Yes. */
export type Proof = { code?: string; passkey?: PasskeyAnswer };

type ChoiceProps = {
  holds: Hold[];
  needsCode: boolean;
  words: { cancel: string; yes?: string };
  cancel: (reason: string) => Promise<unknown>;
  confirm: (proof: Proof) => Promise<unknown>;
};

/** Cancel and Yes. Cancel comes first, and neither takes the focus: no key decides anything until a person tabs to one. */
export function Choice({ holds, needsCode, words, cancel, confirm }: ChoiceProps) {
  const { seat } = useHere();
  const hasPasskey = seat.passkey_hosts.includes(location.hostname);
  const onlyPasskey = needsCode && hasPasskey && !seat.has_code;
  const { run, busy, error } = useAction();
  const [code, setCode] = useState("");
  const [reason, setReason] = useState("");
  const choice = useRef<HTMLDivElement>(null);
  const decide = (action: () => Promise<unknown>) => () => {
    choice.current?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true }); // The buttons are about to go.
    run(action);
  };
  return (
    <div class="stack choice" ref={choice}>
      <div class="fields">
        {needsCode && !onlyPasskey && (
          <label>
            Code from your authenticator
            <input value={code} onInput={(event) => setCode(event.currentTarget.value)} inputMode="numeric" autocomplete="one-time-code" />
          </label>
        )}
        <label class="wide">
          <span class="unseen">Reason</span>
          <input
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
            placeholder="Why, if you cancel"
            autocomplete="off"
          />
        </label>
      </div>
      {needsCode && !hasPasskey && !seat.has_code && <NoProof />}
      <div class="line verdicts">
        <Deliberate look="" takesReturn off={busy} act={decide(() => cancel(reason.trim()))}>
          {words.cancel}
        </Deliberate>
        {words.yes && !onlyPasskey && (
          <Deliberate
            look="primary"
            off={busy || (needsCode && !code.trim())}
            act={decide(() => confirm({ code: code.trim() }).finally(() => setCode("")))}
          >
            {words.yes}
          </Deliberate>
        )}
        {words.yes && hasPasskey && (
          <Deliberate look={needsCode ? "primary" : ""} off={busy} act={decide(async () => confirm({ passkey: await signYes(holds) }))}>
            {words.yes}, by passkey
          </Deliberate>
        )}
      </div>
      <Failure
        error={error}
        barred={
          onlyPasskey
            ? "The cell did not take that passkey’s answer. Its record says why."
            : needsCode
              ? "Wait for a new code and try again. Three wrong codes cancel the hold."
              : "Only its asker, an approver or a master may decide it."
        }
      />
    </div>
  );
}

/** What to do, for someone who has neither a code nor a passkey that works at this address. */
function NoProof() {
  const { role, passkey_hosts } = useHere().seat;
  if (passkey_hosts.length) return <p class="quiet">Your passkey works on this page at {passkey_hosts[0]}, and not at this address.</p>;
  return (
    <p class="quiet">
      No authenticator yet? <a href={href("house", "people")}>{role === "owner" ? "Enrol the name owner" : "Add a passkey"}</a> first.
    </p>
  );
}

export function Decide({ hold }: { hold: Hold }) {
  const wanted = wants(hold, useHere().seat.person);
  return (
    <Choice
      holds={[hold]}
      needsCode={wanted === "code"}
      words={{ cancel: "Cancel", yes: wanted && "Yes" }}
      cancel={(reason) => post(`holds/${hold.id}:cancel`, { reason })}
      confirm={(proof) => post(`holds/${hold.id}:confirm`, proof)}
    />
  );
}

const outcomes = [
  ["ran", "It ran"],
  ["not-run", "It did not run"],
  ["retry", "Try it again"],
];

/** The three things that can be said of an act whose outcome is unknown. */
export function Resolve({ hold }: { hold: Hold }) {
  const { run, busy, error } = useAction();
  return (
    <>
      <div class="line">
        {outcomes.map(([outcome, label]) => (
          <Deliberate key={outcome} off={busy} act={() => run(() => post(`holds/${hold.id}:resolve`, { outcome }))}>
            {label}
          </Deliberate>
        ))}
      </div>
      <Failure error={error} barred="Only someone whose Yes would count may resolve it." />
    </>
  );
}
