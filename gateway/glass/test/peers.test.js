// Peers and their tools, in Chromium. The tests share two cells, and run in order.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { act, button, card, files, fill, newSession, openBrowser, row, say, sees, show } from "./browser.js";
import { clerkAndBank, eventually, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

// Both cells have it, so two's bank is open to one's buyer.
const manifest = (url) =>
  `${clerkAndBank(url).replace("/mcp}", "/mcp, expose: [one]}").replace("usd_per_day: 5", "expose: [one]")}  - {name: buyer, prompt: You buy., tools: [bank/pay@two]}`;

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: ["--nodes", "1"], manifest }), openBrowser()]);
  page = await browser.visit(house.firstLink);
  await page.locator(".who").waitFor();
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

test("a peer is checked, and invitations are the command's", async () => {
  await show(page, "house/peers");
  await sees(row(page, "two"), "bank/pay@two");
  await act(button(page, "Check two"), 0);
  await sees(row(page, "two"), /by quic.* round trip \d+ ms/);
  await inspect(page, "peers");
  const invitation = page.locator(".copyable pre");
  assert.equal(await invitation.textContent(), house.cellward("peer", "invite"));
  await page.getByLabel("Where it reaches").fill("");
  const dialling = house.cellward("peer", "invite", "--no-address");
  await eventually("it has no address", async () => (await invitation.textContent()) === dialling);

  await fill(page, { "Its invitation": "three" });
  await act(button(page, "Add it"), 0);
  await sees(page.getByRole("alert"), "That is no invitation");
  const line = house.cellward("peer", "invite", "--cell", "two", "--address", new URL(house.outside).host);
  await fill(page, { "Its invitation": ` "${line}" ` });
  await files(button(page, "Add it"), new URL(house.outside).host);
  await files(button(page, "Take away two"), "two");
});

test("a peer's tool waits for a Yes in its home, and a peer's body says what it cost", async () => {
  await newSession(page);
  const bought = await say(page, 'buyer, pay {"to":"acme","usd":5}');
  await sees(bought.locator("[aria-live]"), "Held for a person of cell two");
  await inspect(page, "peer-waits");

  const theirs = await browser.visit(house.cellward("page", "--cell", "two"));
  await sees(card(theirs, "acme"), "owner@one");
  await inspect(theirs, "peer-hold");
  await act(button(theirs, "Yes"));
  await sees(card(theirs, "acme"), "It ran.");
  await theirs.close();
  await sees(bought, "The bank says: paid.");
  await bought.getByText("Journey").click();
  await bought.getByRole("link", { name: "See its timeline" }).click();
  await sees(page.locator(".timeline .tool"), "bank/pay@two answered");
  await inspect(page, "peer-timeline");
  await page.locator(".rows").getByRole("link").click();
  await sees(page.locator(".said"), "owner → buyer");
  await sees(page.locator(".timeline"), "cell two took it from owner@one");

  await show(page, "audit");
  await fill(page, { Tool: "bank/pay@two" });
  await button(page, "Search").click();
  await sees(page.locator(".found"), "It answered: paid");

  await show(page, `ask/${(await house.ask("clerk@two, hello")).id}`);
  await sees(page, "the peer says that it paid $0.0022");
});

test("to open a server to a peer is grave", async () => {
  await show(page, "house/shelf");
  await button(page, "Change bank").click();
  await fill(page, { "Peers that may call it": "one, two" });
  await files(button(page, "Change it"), "grave");
});
