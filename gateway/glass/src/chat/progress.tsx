import type { Ask, Marker } from "../door/types";
import { useDoor } from "../door/use";
import { hasEnded, sentence } from "../parts/words";
import { href } from "../route";

const lastStep = ({ journey, status }: Ask) => journey.at(-1)?.words ?? status;

/** Where an ask that has no reply yet has got to. */
export function Progress({ ask }: { ask: Ask }) {
  if (ask.status === "held") return null;
  if (ask.status === "parked")
    return (
      <p class="note">
        Cell {ask.target.split("@")[1]} cannot be reached just now, so this ask is parked. It is safe here, and will be answered once when
        the seam is back. <a href={href("map")}>See the map</a>
      </p>
    );
  return (
    <>
      <p class="quiet">{sentence(lastStep(ask))}</p>
      {/ sent a call to \S+@/.test(lastStep(ask)) && <Abroad marker={ask.marker} />}
    </>
  );
}

/** A call to a peer's tool is an ask of its own, and only that knows whether it is parked, or held there. */
function Abroad({ marker }: { marker: string }) {
  const { data } = useDoor<Marker>(`markers/${marker}`, "ask");
  const ref = data?.children.findLast(({ ref, status }) => ref.startsWith("asks/") && !hasEnded(status))?.ref;
  const call = useDoor<Ask>(ref, ref, 2000).data;
  return call ? <Progress ask={call} /> : null;
}
