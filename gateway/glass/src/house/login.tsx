import { asRefusal, post, token } from "../door/call";
import { Do } from "../parts/button";
import { go } from "../route";
import { Store, useStore } from "../store";

// Logging the cell in to an MCP server. The tab leaves for the issuer and comes back, so its seat is still there.

const outcome = new Store("");

export function LogIn({ server }: { server: string }) {
  const leave = async () => {
    const redirect_url = `${location.origin}${location.pathname}`;
    const { url } = await post<{ url: string }>(`servers/${encodeURIComponent(server)}:login`, { redirect_url });
    location.assign(url);
  };
  return (
    <Do label={`Log in to ${server}`} action={leave}>
      Log in
    </Do>
  );
}

/** Hands the cell what the issuer sent the tab back with, and takes that out of the address bar. */
export async function finishLogin() {
  const { state, code, iss, error } = Object.fromEntries(new URLSearchParams(location.search));
  if (!state || !token.value) return;
  history.replaceState(null, "", location.pathname);
  go("house", "shelf");
  try {
    const done = error ? undefined : await post<{ server: string }>("servers:finish-login", { state, code, iss });
    outcome.set(done ? `The cell is logged in to ${done.server}.` : "The issuer did not allow the login.");
  } catch (failure) {
    outcome.set(`The login failed: ${asRefusal(failure).message}`);
  }
}

export function LoginOutcome() {
  const words = useStore(outcome);
  return words ? <p role="status">{words}</p> : null;
}
