import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Enrolment, Person } from "../door/types";
import { useAction, useList } from "../door/use";
import { useHere } from "../here";
import { HoldById } from "../holds/card";
import { Failure, Paged, Row, submits } from "../parts/parts";
import { QR } from "../parts/qr";
import { useHeldActs } from "../studio/acts";

export function People() {
  const { governs } = useHere();
  const list = useList<Person>("people", "people", "person");
  const acts = useHeldActs();
  return (
    <>
      <Paged list={list} empty="Nobody is enrolled at your level.">
        {(people) => (
          <ul class="rows">
            {people.map(({ name, role, scope, status }) => (
              <Row
                key={name}
                name={name}
                states={[status]}
                side={governs && status === "suspended" && acts.button("people:reinstate", `Reinstate ${name}`, { names: [name] })}
              >
                {role} at {scope}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      {acts.shown}
      {governs ? <Enrol /> : <p class="quiet">A master can enrol more people.</p>}
    </>
  );
}

function Enrol() {
  const { run, busy, error } = useAction();
  const [enrolment, show] = useState<Enrolment>();
  if (enrolment) return <Authenticator enrolment={enrolment} done={() => show(undefined)} />;
  return (
    <form
      class="card stack"
      onSubmit={submits((field) => run(async () => show(await post("people", { name: field("name"), scope: field("scope") }))))}
    >
      <h2>Enrol a person</h2>
      <p class="quiet">
        They get a QR code for their authenticator app. Enrol the name owner before your first grave act. To make a master, say “declare ada
        a master” in the chat.
      </p>
      <div class="fields">
        <label>
          Name
          <input name="name" required autocomplete="off" autocapitalize="none" spellcheck={false} />
        </label>
        <label>
          Level, if only one
          <input name="scope" placeholder="f:ops" autocomplete="off" autocapitalize="none" spellcheck={false} />
        </label>
        <button type="submit" class="primary" aria-disabled={busy}>
          Enrol
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}

function Authenticator({ enrolment: { name, otpauth_uri, hold_id }, done }: { enrolment: Enrolment; done: () => void }) {
  return (
    <section class="card enrolment">
      <QR text={otpauth_uri} label={`QR code for ${name}’s authenticator`} />
      <div class="stack">
        <h2 tabIndex={-1} ref={focusOnce}>
          Scan this with {name}’s authenticator
        </h2>
        <p>It is shown this once. Whoever sees it can be {name}.</p>
        <p class="quiet">
          Or type the key: <code>{/[?&]secret=(\w+)/.exec(otpauth_uri)?.[1]}</code>
        </p>
        {hold_id && (
          <>
            <p class="note">It works only once this hold is confirmed. Scan it first.</p>
            <HoldById id={hold_id} place="people" takesFocus={false} />
          </>
        )}
        <button type="button" onClick={done}>
          Done
        </button>
      </div>
    </section>
  );
}

const focusOnce = (element: HTMLElement | null) => element?.focus();
