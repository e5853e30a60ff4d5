// A real OpenID Connect provider on loopback, with a list of accounts that a test can change.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

export const clientSecret = "the-cells-own-secret";

/** Its own development pages fetch a font from elsewhere, so it is given this one. */
const loginPage = `<!doctype html><title>Provider</title>
<form method="post"><label>Account <input name="account"></label><button>Go on</button></form>`;

/** The provider listens at once, and serves once register has told it of its client. */
export async function openProvider() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const accounts = new Map();

  function register(redirect_uris) {
    const provider = new Provider(issuer, {
      clients: [
        { client_id: "cellward", client_secret: clientSecret, redirect_uris, grant_types: ["authorization_code", "refresh_token"] },
      ],
      claims: { profile: ["preferred_username"], email: ["email"], groups: ["groups"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      rotateRefreshToken: true,
      findAccount: (_, sub) => (accounts.has(sub) ? { accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) } : undefined),
    });
    const interact = async (request, response) => {
      if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(loginPage);
      const accountId = new URLSearchParams(await text(request)).get("account");
      if (!accounts.has(accountId)) return provider.interactionFinished(request, response, { error: "access_denied" });
      const grant = new provider.Grant({ accountId, clientId: "cellward" });
      grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
      return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
    };
    const serve = provider.callback();
    server.on("request", (request, response) => (request.url.startsWith("/interaction/") ? interact : serve)(request, response));
  }

  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { issuer, accounts, register, close };
}
