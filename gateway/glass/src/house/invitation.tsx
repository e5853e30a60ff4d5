// The line by which two cells add each other: NAME=DID@ADDRESS,ADDRESS, as `cellward peer invite` prints it.
import { useState } from "preact/hooks";
import { isLoopback } from "../door/carry";
import { useHere } from "../here";
import { askFor } from "../holds/filed";
import { Copyable } from "../parts/copy";
import { Field, type Fields, Form, namesIn } from "../parts/form";

function readInvitation(line: string) {
  const [, name, did = "", addresses = ""] = /^["'`]?\s*([^=\s]+)\s*=\s*(did:key:\w+)?\s*@?([^"'`]*)["'`]?$/.exec(line) ?? [];
  if (!name) throw new Error("that is no invitation; it reads NAME=DID@HOST:PORT, or NAME=HOST:PORT to trust the key that first answers");
  return { name, did, addresses: namesIn(addresses) };
}

export function AddPeer() {
  const add = async (field: Fields) => askFor("peers", readInvitation(field("line")));
  return (
    <Form title="Add a peer" about="It holds for a Yes. For a name that is known, it changes the addresses." verb="Add it" send={add}>
      <Field label="Its invitation" name="line" required placeholder="two=did:key:…@HOST:PORT" wide />
    </Form>
  );
}

export function Invite() {
  const { cell } = useHere();
  const [typed, type] = useState(cell.nodes.map(({ seam }) => seam).join(", "));
  const addresses = namesIn(typed);
  return (
    <section class="card stack" aria-label="Invite a peer">
      <h2>Invite a peer</h2>
      <p class="quiet">Each cell adds the other’s line. It is no secret, but send it in a way that nobody can change.</p>
      <label>
        Where it reaches this cell: each node’s HOST:PORT, or relay://HOST:PORT, or nothing if this cell is to dial
        <input value={typed} onInput={(event) => type(event.currentTarget.value)} autocapitalize="none" spellcheck={false} />
      </label>
      {addresses.some(isLoopback) && <p class="note">Only this machine can dial a loopback address.</p>}
      <Copyable label="this cell’s invitation" text={`${cell.name}=${cell.did}${addresses.length ? "@" : ""}${addresses.join(",")}`} />
    </section>
  );
}
