import { contact } from "../door/feed";
import type { Peer } from "../door/types";
import { useHere } from "../here";
import { Act } from "../parts/button";
import { Status, When } from "../parts/parts";
import { count, sentence } from "../parts/words";
import { useStore } from "../store";

/** The seam to one peer. A cut ends by itself, so that a forgotten one does no lasting harm. */
export function Seam({ peer }: { peer: Peer }) {
  const { governs } = useHere();
  const cut = Date.parse(peer.cut_until ?? "") > 0 && peer.state !== "up";
  const state = useStore(contact) !== "live" ? "unknown" : cut ? "cut" : peer.state;
  return (
    <section class={`seam ${state}`} aria-label={`Seam to ${peer.name}`}>
      <div class="strand">
        <span class="gauge">
          <Status of={state} />
        </span>
        <span class="quiet">
          {count(peer.parked)} parked · {count(Math.max(0, peer.unanswered - peer.parked))} crossing
        </span>
      </div>
      <div class="peer stack">
        <h2>Cell {peer.name}</h2>
        <code class="did" title={peer.did}>
          {peer.did || "not yet met"}
        </code>
        {cut ? (
          <p class="quiet">
            Cut until <When at={peer.cut_until} />.
          </p>
        ) : (
          peer.why && <p class="quiet">{sentence(peer.why)}</p>
        )}
        {peer.alarm && <p class="failure">{sentence(peer.alarm)}</p>}
        {governs && (
          <Act door={`peers/${peer.name}:${cut ? "heal" : "cut"}`} body={cut ? {} : { duration: "300s" }}>
            {cut ? "Heal the seam" : "Cut for 5 minutes"}
          </Act>
        )}
      </div>
    </section>
  );
}
