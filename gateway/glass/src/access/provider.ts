// Signing in with the company's provider. The tab leaves for it and comes back, and only that tab has the ticket.
import { asRefusal, inquire, post, token, unseated } from "../door/call";
import type { BeginSignInResponse, IssuedSeat } from "../door/types";
import { route } from "../route";
import { kept, Store } from "../store";

type Away = { ticket: string; state: string; from: string; joining: boolean };

const away = kept("sessionStorage", "cellward.signing-in");

/** What came of joining an account, for a person who is seated. */
export const joined = new Store("");

export async function leaveForProvider(joining = false) {
  const redirect_uri = `${location.origin}${location.pathname}`;
  const { url, ticket } = await inquire<BeginSignInResponse>("sign-in:begin", { redirect_uri }).catch((error) => {
    if (asRefusal(error).status !== 403) throw error;
    throw new Error("the cell does not know this address as its own; open the page at its public URL");
  });
  const state = new URL(url).searchParams.get("state") ?? "";
  away.set(JSON.stringify({ ticket, state, from: route.value, joining } satisfies Away));
  location.assign(url);
}

const refused = "The cell did not let you in. You may be in no group that it admits; its record tells a master why.";

/** If the provider has just sent this tab back, takes its answer out of the address bar at once, and hands it to the cell. */
export async function comeBack() {
  const { state, code, iss, error } = Object.fromEntries(new URLSearchParams(location.search));
  const left: Away | undefined = away.value ? JSON.parse(away.value) : undefined;
  if (!left || state !== left.state) return;
  away.set("");
  history.replaceState(null, "", `${location.pathname}#/${left.from}`);
  route.set(left.from);
  const tell = left.joining ? joined : unseated;
  if (error) return tell.set("The provider did not sign you in.");
  const answer = { ticket: left.ticket, state, code, iss };
  try {
    if (left.joining) await post("sign-in:join", { sign_in: answer });
    else token.set((await post<IssuedSeat>("seats:provider", answer)).token);
    tell.set(left.joining ? "You now follow your account at the provider." : "");
  } catch (thrown) {
    const { status, message } = asRefusal(thrown);
    tell.set(status === 403 ? refused : `Signing in: ${message}.`);
  }
}
