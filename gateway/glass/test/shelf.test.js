// Minds, MCP servers, policies, notifiers and consents in Chromium. The tests share their cells, and run in order.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach, before, test } from "node:test";
import { button, openBrowser, sees, show } from "./browser.js";
import { eventually, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse(), openBrowser()]);
  page = await browser.visit(house.firstLink);
  await sees(page, "What would you like of cell one?");
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const row = (name) => page.locator(".row").filter({ has: page.locator(".name").getByText(name, { exact: true }) });

async function sayYes(then) {
  await button(page, "Yes").and(page.locator('[aria-disabled="false"]')).click();
  await sees(page.locator(".status"), "confirmed");
  await show(page, then);
}

test("a mind is added, checked and taken away", async () => {
  await show(page, "house/minds");
  await page.getByLabel("Name", { exact: true }).fill(" spare ");
  await page.getByLabel("Its server’s URL").fill(`${house.outside}/v1`);
  await page.getByLabel("Model").fill("scripted");
  await button(page, "Add it").click();
  await sayYes("house/minds");

  await button(page, "Check spare").click();
  await sees(row("spare"), "text, works");
  await sees(row("spare"), "tools, fails: the model called no tool");
  await inspect(page, "minds");

  await button(page, "Take away spare").click();
  await sayYes("house/minds");
  await row("local").waitFor();
  assert.equal(await row("spare").count(), 0);
});

test("the tab visits a server's issuer, and comes back logged in with no code in its address", async () => {
  house.cellward("server", "add", "--yes", "--name", "guarded", `${house.outside}/guarded`);
  await show(page, "house/shelf");
  await sees(row("guarded"), "it wants a login");
  await inspect(page, "shelf");

  await button(page, "Log in to guarded").click();
  await sees(page, "The cell is logged in to guarded.");
  await eventually("its tool is offered", () => house.cellward("tool", "ls").includes("guarded/pay"));
  await sees(row("guarded"), "logged in");
  assert.equal(new URL(page.url()).search, "");
  const visits = browser.faults.splice(0).map((fault) => fault.split("?")[0]);
  assert.deepEqual(visits, [`a request for ${house.outside}/authorize`]);
});

test("a policy is set, tried and named by its holds, and a notifier that fails says so", async () => {
  await show(page, "house/policies");
  await page.getByLabel("Its keys").fill("name: large\ntools: [bank/pay]\nwhen: args.usd > 1000\n");
  await button(page, "Set it").click();
  await sayYes("house/notifiers");
  await page.getByLabel("Its keys").fill(`- {name: chat, kind: slack, url: "${house.outside}/nowhere", policies: [large]}`);
  await button(page, "Set it").click();
  await sayYes("house/policies");

  await sees(row("large"), "takes the Yes of the asker or a governing person");
  await page.getByLabel("Tool").fill("bank/pay");
  await page.getByLabel("Arguments").fill('{"usd": "5"}');
  await button(page, "Try it").click();
  await sees(page, "large applies: it cannot be evaluated: a value has the wrong type");
  await inspect(page, "policies");

  await house.door("asks", { text: 'clerk, pay {"usd":2000}' });
  await show(page, "holds");
  await sees(page, "Held by policy large.");
  await show(page, "house/notifiers");
  await sees(row("chat"), "it answered with status 404");
  await inspect(page, "notifiers");
});

test("a toolset is added, changed and taken away, and its block works as it is pasted", async () => {
  await show(page, "house/toolsets");
  await page.getByLabel("Name").fill("till");
  await page.getByLabel("Tools").fill("ask,");
  await button(page, "Set it").click();
  await sayYes("house/toolsets");
  await button(page, "Change till").click();
  await sees(page, "Change toolset till");
  assert.equal(await page.getByLabel("Tools").inputValue(), "ask");
  await page.getByLabel("Tools").fill("ask, bank/*");
  await button(page, "Set it").click();
  await sayYes("house/toolsets");

  await row("till").getByText("Connect a client").click();
  await button(page, "Add a token").click();
  await sees(row("till"), "Bearer");
  await inspect(page, "toolsets");
  const { url, headers } = JSON.parse(await row("till").locator("pre").textContent()).mcpServers.till;
  const listed = await fetch(url, {
    method: "POST",
    headers: { ...headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  assert.match(await listed.text(), /bank__pay/);

  await button(page, "Take away till").click();
  await sayYes("house/toolsets");
  await sees(page, "No toolsets.");
});

test("MCP's own SDK is given only a toolset's URL, and signs in once the owner has taken a seat and consented", async (t) => {
  house.cellward("toolset", "set", "--yes", "desk", "ask");
  const sdk = spawn("python", [join(import.meta.dirname, "consent.py"), `${house.nodes[1].url}/mcp/desk`], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => sdk.kill());
  const lines = createInterface(sdk.stdout)[Symbol.asyncIterator]();
  const tab = await browser.visit((await lines.next()).value);
  await sees(tab, "Take a seat");
  await tab.goto(await house.link(house.nodes[1]));
  await sees(tab, "An agent that calls itself “<b>Editor</b>” asks to use toolset desk as owner");
  await sees(tab, "a program on this computer");
  await inspect(tab, "consent");

  await button(tab, "Allow").click();
  assert.equal((await lines.next()).value, "signed in");
  await sees(tab, "All done.");
  assert.match(house.cellward("seat", "ls"), /desk/);
  const expected = ["/oauth/authorize", "/back", "/favicon.ico"]; // A client's id is JSON, and so looks like a token.
  const strayed = browser.faults.splice(0).filter((fault) => !expected.some((path) => fault.split("?")[0].endsWith(path)));
  assert.deepEqual(strayed, []);
});
