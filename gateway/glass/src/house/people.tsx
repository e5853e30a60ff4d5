import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { DeviceKey, Enrolment, Person } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { HoldById } from "../holds/card";
import { askFor, Holding } from "../holds/filed";
import { Deliberate, Do, Sure } from "../parts/button";
import { Copyable } from "../parts/copy";
import { Field, type Fields, Form, LevelField, takeFocus } from "../parts/form";
import { Paged, Row, When } from "../parts/parts";
import { QR } from "../parts/qr";
import { Invite, Passkeys } from "./passkeys";
import { Seats } from "./seats";

export function People() {
  const { governs } = useHere();
  const list = useList<Person>("people", "people", "person seat");
  return (
    <>
      <Paged list={list} empty="Nobody is enrolled at your level.">
        {(people) => (
          <ul class="rows">
            {people.map((person) => (
              <Row key={person.name} name={person.name} states={[person.locked_until ? "locked-out" : person.status]}>
                <p>
                  {person.role} at {person.scope}
                  {person.issuer && ", by the provider"}
                  {person.groups.length > 0 && `, in ${person.groups.join(", ")}`}
                </p>
                {person.locked_until && (
                  <p>
                    After too many wrong codes, a new device cannot log in until <When at={person.locked_until} /> without a device key.
                  </p>
                )}
                {governs && <Governing person={person} />}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      {governs && <Invite />}
      {governs ? <Enrol /> : <p class="quiet">A master can enrol more people.</p>}
      <Passkeys />
      <Seats />
    </>
  );
}

function Governing({ person: { name, role, status, locked_until } }: { person: Person }) {
  const [key, setKey] = useState<DeviceKey>();
  const door = `people/${encodeURIComponent(name)}`;
  const belongs = ["enrolled", "suspended", "lapsed"].includes(status);
  return (
    <>
      <p class="line levers">
        {status === "suspended" && (
          <Holding door="people:reinstate" body={{ names: [name] }} label={`Reinstate ${name}`}>
            Reinstate
          </Holding>
        )}
        {status === "enrolled" && role === "person" && (
          <Holding door={`${door}:master`} label={`Make a master: ${name}`}>
            Make a master
          </Holding>
        )}
        {locked_until && (
          <Do label={`Give a device key: ${name}`} action={async () => setKey(await post("device-keys", { person: name }))}>
            Give a device key
          </Do>
        )}
        {belongs && role !== "owner" && (
          <Sure
            label={`Revoke ${name}`}
            warning={`It ends the seats and tokens of ${name}, and rests their intentions.`}
            action={() => askFor(`${door}:revoke`)}
          >
            Revoke
          </Sure>
        )}
      </p>
      {key && <Copyable label={`the device key of ${name}`} text={key.device_key} />}
    </>
  );
}

function Enrol() {
  const [enrolment, show] = useState<Enrolment>();
  if (enrolment) return <Authenticator enrolment={enrolment} done={() => show(undefined)} />;
  const send = async (field: Fields) => show(await post("people", { name: field("name"), scope: field("scope") }));
  return (
    <Form
      title="Enrol a person"
      about="They get a QR code for their authenticator app. Enrol the name owner before your first grave act."
      verb="Enrol"
      send={send}
    >
      <Field label="Name" name="name" required />
      <LevelField />
    </Form>
  );
}

function Authenticator({ enrolment: { name, otpauth_uri, hold_id }, done }: { enrolment: Enrolment; done: () => void }) {
  return (
    <section class="card enrolment">
      <QR text={otpauth_uri} label={`QR code for ${name}’s authenticator`} />
      <div class="stack">
        <h2 tabIndex={-1} ref={takeFocus}>
          Scan this with {name}’s authenticator
        </h2>
        <p>It is shown this once. Whoever sees it can be {name}.</p>
        <p class="quiet">
          Or type the key: <code>{/[?&]secret=(\w+)/.exec(otpauth_uri)?.[1]}</code>
        </p>
        {hold_id && (
          <>
            <p class="note">It works only once this hold is confirmed. Scan it first.</p>
            <HoldById id={hold_id} />
          </>
        )}
        <Deliberate look="" takesReturn act={done}>
          Done
        </Deliberate>
      </div>
    </section>
  );
}
