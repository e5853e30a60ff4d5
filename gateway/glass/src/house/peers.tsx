import { useHere } from "../here";
import { askFor, Holding } from "../holds/filed";
import { Copyable } from "../parts/copy";
import { Field, type Fields, Form, namesIn } from "../parts/form";
import { Empty, Row } from "../parts/parts";
import { sentence } from "../parts/words";

const add = (field: Fields) => askFor("peers", { name: field("name"), addresses: namesIn(field("addresses")), did: field("did") });

export function Peers() {
  const { cell, governs } = useHere();
  return (
    <>
      {!cell.peers.length && <Empty>This cell has no peers.</Empty>}
      <ul class="rows">
        {cell.peers.map(({ name, state, did, addresses, why, alarm, offered_did }) => (
          <Row key={name} name={name} states={[state]}>
            <p>{[did, ...addresses].filter(Boolean).join(" · ")}</p>
            {why && <p>{sentence(why)}</p>}
            {alarm && <p class="failure">{sentence(alarm)}</p>}
            {offered_did && <p class="note">Another key answers at its address: {offered_did}</p>}
            {governs && (
              <p class="line levers">
                {(offered_did || alarm) && (
                  <Holding door={`peers/${name}:accept`} body={{ did: offered_did || did }} label={`Trust it as it now is: ${name}`}>
                    Trust it as it now is
                  </Holding>
                )}
                <Holding door={`peers/${name}:remove`} label={`Take away ${name}`}>
                  Take away
                </Holding>
              </p>
            )}
          </Row>
        ))}
      </ul>
      {governs && (
        <Form title="Add a peer" about="It holds for a Yes. For a name that is known, it changes the addresses." verb="Add it" send={add}>
          <Field label="Its cell’s name" name="name" required />
          <Field label="Its seam’s addresses" name="addresses" placeholder="HOST:PORT" />
          <Field label="Its DID" name="did" placeholder="did:key:…" wide />
        </Form>
      )}
      <h2>What a peer needs of this cell</h2>
      <Copyable
        label="this cell’s name, addresses and DID"
        text={[cell.name, cell.nodes.map(({ seam }) => seam).join(", "), cell.did].join("\n")}
      />
    </>
  );
}
