import { useState } from "preact/hooks";
import { makePasskey, passkeysWorkHere, signLogin } from "../access/passkey";
import { joined, leaveForProvider } from "../access/provider";
import { Elsewhere, useProvider } from "../access/ways";
import { inquire, post } from "../door/call";
import type { Invitation, ListPasskeysResponse, Passkey } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { HoldById } from "../holds/card";
import { Deliberate, Do, Sure } from "../parts/button";
import { Copyable } from "../parts/copy";
import { Field, type Fields, Form, LevelField, takeFocus } from "../parts/form";
import { Row, When } from "../parts/parts";
import { useStore } from "../store";

/** The ways in which this person proves who they are. */
export function Passkeys() {
  const { data } = useDoor<ListPasskeysResponse>("passkeys", "passkey person");
  return (
    <>
      <h2>Your passkeys</h2>
      <ul class="rows">
        {data?.passkeys.map((passkey) => (
          <OwnPasskey key={passkey.id} {...passkey} />
        ))}
      </ul>
      {passkeysWorkHere ? <AddPasskey /> : <Elsewhere />}
      <JoinAccount />
    </>
  );
}

function OwnPasskey({ id, label, host, added_at }: Passkey) {
  return (
    <Row name={label}>
      <p>
        At {host}, added <When at={added_at} />. An auditor knows it as <code>{id}</code>
      </p>
      <p class="line levers">
        <Sure label={`Remove ${label}`} warning="It ends the seats that it gave." action={() => post(`passkeys/${id}:remove`)}>
          Remove
        </Sure>
      </p>
    </Row>
  );
}

function AddPasskey() {
  const { has_code, passkey_hosts } = useHere().seat;
  const hasOther = passkey_hosts.includes(location.hostname);
  const send = async (field: Fields) => {
    const proof = hasOther && !field("code") ? { passkey: await signLogin() } : { code: field("code") };
    const made = await makePasskey(await inquire("passkeys:begin", {}));
    await post("passkeys", { made, label: field("label"), ...proof });
  };
  const about = hasOther ? "You are asked for one that you have, and then for the new one." : "It seats you, and signs your Yes.";
  return (
    <Form title="Add a passkey" about={about} verb="Add it" send={send}>
      <Field label="What to call it" name="label" placeholder="laptop" />
      {has_code && <Field label="Your authenticator’s digits" name="code" required={!hasOther} />}
    </Form>
  );
}

function JoinAccount() {
  const { seat } = useHere();
  const [provider, outcome] = [useProvider(), useStore(joined)];
  return (
    <>
      {outcome && <p role="status">{outcome}</p>}
      {provider && !seat.issuer && seat.role !== "owner" && (
        <p class="line">
          <Do action={() => leaveForProvider(true)}>Join my account at {provider}</Do>
          <span class="quiet">It then gives you your level and groups, and can shut you out.</span>
        </p>
      )}
    </>
  );
}

export function Invite() {
  const [invitation, show] = useState<Invitation>();
  if (!invitation) {
    const send = async (field: Fields) => show(await post("invitations", { name: field("name"), scope: field("scope") }));
    return (
      <Form title="Invite a person" about="They get a link at which to make a passkey that you never see." verb="Invite" send={send}>
        <Field label="Whom" name="name" required />
        <LevelField label="Where" />
      </Form>
    );
  }
  const { name, url, expires_at, hold_id } = invitation;
  return (
    <section class="card stack">
      <h2 tabIndex={-1} ref={takeFocus}>
        Send this link to {name}
      </h2>
      <Copyable label={`the invitation of ${name}`} text={url} />
      <p>
        It is shown this once. Whoever accepts it first is {name}. It expires <When at={expires_at} />.
      </p>
      {hold_id && (
        <>
          <p class="note">It works only once this hold is confirmed.</p>
          <HoldById id={hold_id} />
        </>
      )}
      <div class="line">
        <Deliberate look="" takesReturn act={() => show(undefined)}>
          Done
        </Deliberate>
      </div>
    </section>
  );
}
