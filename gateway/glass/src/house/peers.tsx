import { useState } from "preact/hooks";
import { get } from "../door/call";
import type { CheckPeerResponse, Peer, PeerPath } from "../door/types";
import { useHere } from "../here";
import { Holding } from "../holds/filed";
import { Do } from "../parts/button";
import { Empty, Row, Status } from "../parts/parts";
import { brief, duration, sentence, some } from "../parts/words";
import { AddPeer, Invite } from "./invitation";

export function Peers() {
  const { cell, governs } = useHere();
  return (
    <>
      {!cell.peers.length && <Empty>This cell has no peers.</Empty>}
      <ul class="rows">
        {cell.peers.map((peer) => (
          <PeerRow key={peer.name} peer={peer} />
        ))}
      </ul>
      {governs && <AddPeer />}
      <Invite />
    </>
  );
}

function PeerRow({ peer }: { peer: Peer }) {
  const { governs } = useHere();
  const { name, state, did, addresses, why, alarm, offered_did, tools, witnessed } = peer;
  return (
    <Row name={name} states={[state]} side={witnessed !== "0" && `${some(witnessed, "fact")} witnessed`}>
      <p>{did}</p>
      <p>{addresses.join(", ") || "It dials this cell."}</p>
      {tools.length > 0 && <p>Agents and toolsets here can be given {brief(tools.join(", "), 2000)}</p>}
      {why && <p>{sentence(why)}</p>}
      {alarm && <p class="failure">{sentence(alarm)}</p>}
      {offered_did && <p class="note">Another key answers at its address: {offered_did}</p>}
      {governs && <Governing peer={peer} />}
    </Row>
  );
}

function Governing({ peer: { name, did, alarm, offered_did } }: { peer: Peer }) {
  const [checked, setChecked] = useState<CheckPeerResponse | "trying">();
  const check = async () => {
    setChecked("trying");
    setChecked(await get<CheckPeerResponse>(`peers/${name}/paths`).finally(() => setChecked(undefined)));
  };
  return (
    <>
      <p class="line levers">
        <Do label={`Check ${name}`} action={check}>
          Check
        </Do>
        {(offered_did || alarm) && (
          <Holding door={`peers/${name}:accept`} body={{ did: offered_did || did }} label={`Trust it as it now is: ${name}`}>
            Trust it as it now is
          </Holding>
        )}
        <Holding door={`peers/${name}:remove`} label={`Take away ${name}`}>
          Take away
        </Holding>
      </p>
      <div role="status">{checked === "trying" ? <p>Trying every path…</p> : checked && <Paths {...checked} />}</div>
    </>
  );
}

const milliseconds = (seconds: string) => 1000 * Number.parseFloat(seconds);

function describe({ address, transport, joined, why, round_trip, clock_skew }: PeerPath): string {
  const skew = milliseconds(clock_skew);
  const clock = Math.abs(skew) >= 1000 && `its clock is ${duration(Math.abs(skew))} ${skew > 0 ? "ahead" : "behind"}`;
  const trip = round_trip && `round trip ${duration(milliseconds(round_trip))}`;
  return [`${address} by ${transport}`, joined && "open already", trip, clock, why].filter(Boolean).join(" · ");
}

function Paths({ paths, advice }: CheckPeerResponse) {
  return (
    <ul class="touches paths">
      {paths.map((path, i) => (
        <li key={i}>
          <Status of={path.works ? "up" : "down"} /> {describe(path)}
        </li>
      ))}
      <li>{sentence(advice || "nothing needs to be opened")}</li>
    </ul>
  );
}
