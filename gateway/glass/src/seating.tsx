import { post, token, unseated } from "./door/call";
import { useAction } from "./door/use";
import { Icon } from "./parts/icon";
import { Failure, submits } from "./parts/parts";
import { useStore } from "./store";

export async function takeSeat(door: string, proof: object) {
  token.set((await post<{ token: string }>(door, proof)).token);
  unseated.set("");
}

export function Seating() {
  const { run, busy, error } = useAction();
  const why = useStore(unseated);
  return (
    <main class="seating">
      <p class="brand">
        <Icon name="cell" /> Cellward
      </p>
      <form
        class="card stack"
        onSubmit={submits((field) => run(() => takeSeat("seats", { person: field("person"), code: field("code") })))}
      >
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
        <Failure error={error} barred="Check the name, and wait for a new code. Five wrong codes lock a name for 15 minutes." />
        <button type="submit" class="primary" aria-disabled={busy}>
          Take a seat
        </button>
      </form>
      <p class="quiet">
        No authenticator yet? Ask a master to enrol you. If this is your cell, <code>cellward page</code> prints a link that seats you.
      </p>
    </main>
  );
}
