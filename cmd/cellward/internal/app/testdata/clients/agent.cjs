// Has the TypeScript SDK, with its defaults, list the tools, read the balance and pay: agent.cjs LIBRARY URL TOKEN.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main([library, url, token]) {
  const client = new Client({ name: library, version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

  const { tools } = await client.listTools();
  console.log("tools:", ...tools.map((tool) => tool.name).sort());
  console.log("balance:", await call("bank__balance", {}));
  let said = await call("bank__pay", { to: library });
  for (let waiting; (waiting = said.match(/"id": "(\w+)"/)); ) {
    said = await call("await_hold", { id: waiting[1] });
  }
  console.log("ended:", said);
  await client.close();
}

main(process.argv.slice(2));
