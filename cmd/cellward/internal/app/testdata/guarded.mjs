// An OAuth server (oidc-provider) at one port, and at the next an MCP server (the TypeScript SDK's) that wants its
// tokens. Every login is Ada's, who agrees to all. A token lasts two seconds, so each use renews it.
import { createServer } from "node:http";
import { createRequire } from "node:module";

const require = createRequire(`${process.env.CELLWARD_SERVERS}/`);
const { default: Provider } = require("oidc-provider");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");

const port = Number(process.argv[2]);
const issuer = `http://127.0.0.1:${port}`;
const origin = `http://127.0.0.1:${port + 1}`;
const resource = `${origin}/mcp`;
const scope = "bank";

const provider = new Provider(issuer, {
  clients: [{ client_id: "cell", client_secret: "the-cells-own", grant_types: ["client_credentials"], response_types: [] }],
  scopes: ["openid", "offline_access", scope],
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope, accessTokenTTL: 2 }) },
  },
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  rotateRefreshToken: true,
});
provider.on("grant.success", ({ oidc }) => console.log("granted", oidc.params.grant_type));

async function agree(req, res) {
  const { params } = await provider.interactionDetails(req, res);
  const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, scope);
  await provider.interactionFinished(req, res, { login: { accountId: "ada" }, consent: { grantId: await grant.save() } });
}

async function serveTools(req, res) {
  const metadata = "/.well-known/oauth-protected-resource/mcp";
  if (req.url === metadata) {
    res.setHeader("Content-Type", "application/json");
    return res.end(JSON.stringify({ resource, authorization_servers: [issuer], scopes_supported: [scope] }));
  }
  const sent = req.headers.authorization?.replace("Bearer ", "");
  const token = (await provider.AccessToken.find(sent)) ?? (await provider.ClientCredentials.find(sent));
  if (token?.aud !== resource || token.scope !== scope) {
    return res.writeHead(401, { "WWW-Authenticate": `Bearer resource_metadata="${origin}${metadata}"` }).end();
  }
  const server = new McpServer({ name: "guarded", version: "1" });
  server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: token.accountId ?? token.clientId }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(req, res);
}

const oauth = provider.callback();
createServer((req, res) => (req.url.startsWith("/interaction/") ? agree : oauth)(req, res)).listen(port, "127.0.0.1");
createServer(serveTools).listen(port + 1, "127.0.0.1", () => console.log("listening"));
