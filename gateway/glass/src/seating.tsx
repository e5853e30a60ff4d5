import { post, token, unseated } from "./door/call";
import { useAction } from "./door/use";
import { Icon } from "./parts/icon";
import { Failure, submits } from "./parts/parts";
import { kept, type Store, useStore } from "./store";

const deviceKeys = new Map<string, Store<string>>();

/** The key of a person's last login in this browser, with which a stranger's wrong codes cannot lock them out of it. */
function deviceKey(person: string): Store<string> {
  const name = person.normalize("NFKC").trim().toLowerCase();
  const key = deviceKeys.get(name) ?? kept("localStorage", `cellward.device.${name}`);
  deviceKeys.set(name, key);
  return key;
}

export async function takeSeat(door: string, proof: object) {
  const seat = await post<{ token: string; person: string; device_key: string }>(door, proof);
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
        {why && (
          <p class="note" role="status">
            {why}
          </p>
        )}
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
            Wrong codes, yours or a stranger’s, lock out browsers that you have not used before. A master can give you a key, with{" "}
            <code>cellward person device-key NAME</code>.
          </p>
          <label>
            Device key
            <input name="key" autocomplete="off" autocapitalize="none" spellcheck={false} />
          </label>
        </details>
        <Failure error={error} barred="Check the name, and wait for a new code. After a restore, a master must reinstate you first." />
        <button type="submit" class="primary" aria-disabled={busy}>
          Take a seat
        </button>
      </form>
      <p class="quiet">
        No authenticator yet? Ask a master to enrol you. If this is your cell, <code>cellward page</code> prints a link that seats you, in
        this tab too.
      </p>
    </main>
  );
}
