import { Ways } from "./access/ways";
import { post, token, unseated } from "./door/call";
import type { IssuedSeat } from "./door/types";
import { useAction } from "./door/use";
import { Button } from "./parts/button";
import { submits } from "./parts/form";
import { Icon } from "./parts/icon";
import { Failure } from "./parts/parts";
import { route } from "./route";
import { kept, useStore } from "./store";

/** The key of a person's last login in this browser, with which a stranger's wrong codes cannot lock them out of it. */
const deviceKey = (person: string) => kept("localStorage", `cellward.device.${person.normalize("NFKC").trim().toLowerCase()}`);

export async function takeSeat(door: string, proof: object) {
  const seat = await post<IssuedSeat>(door, proof);
  if (seat.device_key) deviceKey(seat.person).set(seat.device_key);
  token.set(seat.token);
  unseated.set("");
}

const logIn = (field: (name: string) => string) =>
  takeSeat("seats", { person: field("person"), code: field("code"), device_key: field("key") || deviceKey(field("person")).value });

export function Seating() {
  const { run, busy, error } = useAction();
  const why = useStore(unseated);
  return (
    <main class="seating">
      <p class="brand">
        <Icon name="cell" /> Cellward
      </p>
      <form class="card stack" onSubmit={submits((field) => run(() => logIn(field)))}>
        <h1>Take a seat</h1>
        {useStore(route).startsWith("holds/") && <p class="quiet">The hold that you were sent opens next.</p>}
        {why && (
          <p class="note" role="status">
            {why}
          </p>
        )}
        <Ways takeSeat={takeSeat} />
        <label>
          Name
          <input name="person" required autocomplete="username" autocapitalize="none" spellcheck={false} />
        </label>
        <label>
          Code from your authenticator
          <input name="code" required autocomplete="one-time-code" inputMode="numeric" />
        </label>
        <details>
          <summary>Locked out of a new browser?</summary>
          <p class="quiet">
            Wrong codes, yours or a stranger’s, lock out browsers that you have not used before. A master can give you a key, under House,
            People.
          </p>
          <label>
            Device key
            <input name="key" autocomplete="off" autocapitalize="none" spellcheck={false} />
          </label>
        </details>
        <Failure error={error} barred="Check the name, and wait for a new code. After a restore, a master must reinstate you first." />
        <Button submits look="primary" off={busy}>
          Take a seat
        </Button>
      </form>
      <p class="quiet">
        No passkey or authenticator yet? Ask a master to invite you. If this is your cell, <code>cellward page</code> prints a link that
        seats you, in this tab too.
      </p>
    </main>
  );
}
