// Minds, MCP servers, policies, notifiers and consents in Chromium. The tests share their cells, and run in order.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach, before, test } from "node:test";
import { act, actAndLeave, button, enact, files, fill, form, openBrowser, row, sees, show } from "./browser.js";
import { eventually, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: ["--nodes", "1"] }), openBrowser()]);
  page = await browser.visit(house.firstLink);
  await sees(page, "What would you like of cell one?");
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

test("a mind is added, checked and taken away", async () => {
  await show(page, "house/minds");
  await page.getByLabel("Name", { exact: true }).fill(" spare ");
  await page.getByLabel("Its server’s URL").fill(`${house.outside}/v1`);
  await page.getByLabel("Model", { exact: true }).fill("scripted");
  await enact(button(page, "Add it"));

  await act(button(page, "Check spare"));
  await sees(row(page, "spare"), "text, works");
  await sees(row(page, "spare"), "tools, fails: the model called no tool");
  await inspect(page, "minds");

  await enact(button(page, "Take away spare"));
  await row(page, "spare").waitFor({ state: "detached" });
});

test("the tab visits a server's issuer, and comes back logged in with no code in its address", async () => {
  house.cellward("server", "add", "--yes", "--name", "guarded", `${house.outside}/guarded`);
  await show(page, "house/shelf");
  await sees(row(page, "guarded"), "it wants a login");
  await inspect(page, "shelf");

  await actAndLeave(button(page, "Log in to guarded"), "**/servers/guarded:login");
  await sees(page, "The cell is logged in to guarded.");
  await eventually("its tool is offered", () => house.cellward("tool", "ls").includes("guarded/pay"));
  await sees(row(page, "guarded"), "logged in");
  assert.equal(new URL(page.url()).search, "");
  const visits = browser.faults.splice(0).map((fault) => fault.split("?")[0]);
  assert.deepEqual(visits, [`a request for ${house.outside}/authorize`]);
});

test("a server is added, mended, retired and restored, and its tool is classed", async () => {
  await fill(form(page, "Add an MCP server"), { Name: "vault", "Its URL, or its command": `${house.outside}/astray` });
  await enact(button(page, "Add it"));
  await sees(row(page, "vault").locator(".status"), "unhealthy");
  await button(page, "Change vault").click();
  await fill(form(page, "Change server vault"), { "Its URL, or its command": `${house.outside}/mcp` });
  await inspect(page, "server");
  await enact(button(page, "Change it"));
  await page.getByLabel("Never the asker’s").check();
  await files(button(page, "Change it"), "asker");
  await files(button(page, "Make it grave: vault/pay"), "vault/pay");
  await enact(button(page, "Retire vault"));
  await files(button(page, "Restore vault"), "vault");
});

test("levels, agents and allowances are each asked for once", async () => {
  await show(page, "house");
  await fill(page, { Name: "bob" });
  await page.getByLabel("Within").selectOption("Floor ops");
  await files(button(page, "Open it"), "Open room bob on floor ops");
  await files(button(page, "Make it prod: Universe one"), "prod");
  await button(page, "Change its rule: Floor ops").click();
  await fill(page, { "Whose Yes its acts take": "owner" });
  await inspect(page, "rule");
  await enact(button(page, "Set it"));
  await sees(row(page, "Floor ops"), "Rule: a Yes from owner");
  await show(page, "house/crew");
  await fill(page, { Name: "scribe", Prompt: "You write: briefly.", Tools: "bank/*" });
  await files(button(page, "Add it"), "scribe");
  await show(page, "house/allowances");
  await fill(page, { "Asks for each root": "64" });
  await act(button(page, "Change them"));
  await sees(page.getByRole("dialog"), "64");
  await inspect(page, "filed");
});

// These states take a restore, and a peer with a new key. The lists are made to show them, and the doors answer as they are.
test("reinstating a person and trusting a peer's new key are each asked for once", async () => {
  const showing = (door, change) =>
    page.route(door, async (route) => {
      const json = await (await route.fetch()).json();
      change(json);
      await route.fulfill({ json });
    });
  await showing("**/v1/people?*", ({ people }) => people.push({ ...people[0], name: "ada", role: "person", status: "suspended" }));
  await show(page, "house/people");
  await act(button(page, "Reinstate ada"));
  await showing("**/v1/cell", ({ peers: [peer] }) => Object.assign(peer, { offered_did: peer.did }));
  await show(page, "house/peers");
  await page.reload();
  await act(button(page, "Trust it as it now is: two"));
  await page.unrouteAll({ behavior: "wait" });
  await page.reload();
});

test("a policy is set, tried and named by its holds, and a notifier that fails says so", async () => {
  await show(page, "house/policies");
  await page.getByLabel("Its keys").fill("name: large\ntools: [bank/pay]\nwhen: args.usd > 1000\n");
  await enact(button(page, "Set it"));
  await show(page, "house/notifiers");
  await page.getByLabel("Its keys").fill(`- {name: chat, kind: slack, url: "${house.outside}/nowhere", policies: [large]}`);
  await enact(button(page, "Set it"));
  await show(page, "house/policies");

  await sees(row(page, "large"), "takes the Yes of the asker or a governing person");
  await page.getByLabel("Tool").fill("bank/pay");
  await page.getByLabel("Arguments").fill('{"usd": "5"}');
  await act(button(page, "Try it"), 0);
  await sees(page, "large applies: it cannot be evaluated: a value has the wrong type");
  await inspect(page, "policies");

  await house.door("asks", { text: 'clerk, pay {"usd":2000}' });
  await show(page, "holds/all");
  await sees(page, "Held by policy large.");
  await show(page, "house/notifiers");
  await sees(row(page, "chat"), "it answered with status 404");
  await inspect(page, "notifiers");
  await files(button(page, "Take away chat"), "notifier chat");
  await show(page, "house/policies");
  await files(button(page, "Take away large"), "policy large");
  await button(page, "Change large").click();
  assert.match(await page.getByLabel("Its keys").inputValue(), /^when: "args.usd > 1000"$/m);
});

test("a toolset is added, changed and taken away, and its block works as it is pasted", async () => {
  await show(page, "house/toolsets");
  await page.getByLabel("Name", { exact: true }).fill("till");
  await page.getByLabel("Tools", { exact: true }).fill("ask,");
  await enact(button(page, "Set it"));
  await button(page, "Change till").click();
  await sees(page, "Change toolset till");
  assert.equal(await page.getByLabel("Tools", { exact: true }).inputValue(), "ask");
  await page.getByLabel("Tools", { exact: true }).fill("ask, bank/*");
  await enact(button(page, "Set it"));

  await row(page, "till").getByText("Connect a client").click();
  await act(button(page, "Add a token"));
  await sees(row(page, "till"), "Bearer");
  await inspect(page, "toolsets");
  const { url, headers } = JSON.parse(await row(page, "till").locator("pre").textContent()).mcpServers.till;
  const listed = await fetch(url, {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  assert.match(await listed.text(), /bank__pay/);

  await enact(button(page, "Take away till"));
  await sees(page, "No toolsets.");
  await show(page, "house/people");
  await act(button(page, /^End it: mcp/), 0);
  await act(button(page, "Go ahead"));
  assert.equal((await fetch(url, { method: "POST", headers })).status, 401);
});

test("MCP's own SDK is given only a toolset's URL, and signs in once the owner has taken a seat and consented", async (t) => {
  house.cellward("toolset", "set", "--yes", "desk", "ask");
  const sdk = spawn("python", [join(import.meta.dirname, "consent.py"), `${house.nodes[0].url}/mcp/desk`], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => sdk.kill());
  const lines = createInterface(sdk.stdout)[Symbol.asyncIterator]();
  const tab = await browser.visit((await lines.next()).value);
  await sees(tab, "Take a seat");
  await tab.goto(await house.link(house.nodes[0]));
  await sees(tab, "An agent that calls itself “<b>Editor</b>” asks to use toolset desk as owner");
  await sees(tab, "a program on this computer");
  await inspect(tab, "consent");

  await actAndLeave(button(tab, "Allow"), "**/v1/consents");
  assert.equal((await lines.next()).value, "signed in");
  await sees(tab, "All done.");
  assert.match(house.cellward("seat", "ls"), /desk/);
  const expected = ["/oauth/authorize", "/back", "/favicon.ico"]; // A client's id is JSON, and so looks like a token.
  const strayed = browser.faults.splice(0).filter((fault) => !expected.some((path) => fault.split("?")[0].endsWith(path)));
  assert.deepEqual(strayed, []);
});
