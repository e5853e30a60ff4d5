// The page while nodes die, in Chromium. The tests share their cell, and run in order.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { act, button, card, click, newSession, openBrowser, phone, say, sees, show } from "./browser.js";
import { eventually, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page, bystander;

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: ["--cells", "one"] }), openBrowser()]);
  bystander = await house.enrol("bea");
  page = await browser.visit(house.firstLink);
  await page.locator(".who").waitFor();
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

test("a leader that is killed midway loses no reply, and leaves a call's outcome to a person", async () => {
  const { leader } = await house.door("cell");
  const [led, other] = [true, false].map((leads) => house.nodes.find((node) => (node.name === leader) === leads));
  const there = await browser.visit(await house.link(other));
  await there.locator(".who").waitFor();
  await newSession(there);
  for (const n of [1, 2, 3]) await click(button(await say(there, `clerk, pay {"to":"nobody","memo":"try ${n}"}`), "Yes"));
  await eventually("the bank is called", async () => (await house.bankCalls()).length === 3);
  await house.ask("open floor newest");
  const exchange = await say(there, "clerk, slowly through an election");
  await sees(exchange.locator(".markdown"), "through an");
  const revive = house.kill(led);
  await sees((await say(there, "echo, meanwhile")).locator(".markdown"), "meanwhile");
  await house.finishReply();
  await button(exchange, "Stop").waitFor({ state: "detached" });
  assert.deepEqual(await exchange.locator(".markdown, .status").allTextContents(), ["through an election"]);
  assert.equal(await there.locator(".exchange").count(), 5);

  await there.setViewportSize(phone);
  await there.getByRole("link", { name: "Inbox 4 waiting" }).click();
  await sees(there, "the first attempt may still land");
  assert.deepEqual(await there.locator(".hold > .line > .status").allTextContents(), ["unknown", "unknown", "unknown", "consequential"]);
  assert.ok((await there.locator(".hold").first().boundingBox()).y < phone.height / 3, "an unknown outcome opens on the screen");
  await inspect(there, "unknown");
  await act(button(card(there, "try 1").first(), "It did not run"));
  await sees(card(there, "try 1").first(), "Owner resolved it as not-run");
  await sees(card(there, "try 1").first().locator(".yeses"), "owner said Yes");
  await act(button(card(there, "try 2").first(), "It ran"));
  await sees(card(there, "try 2").first(), "Owner resolved it as ran");
  await act(button(card(there, "try 3").first(), "Try it again"));
  await sees(card(there, "try 3").first(), "See the next attempt");
  await eventually("only the third is sent again", async () => {
    const memos = (await house.bankCalls()).map((text) => JSON.parse(text).memo);
    return memos.sort().join() === "try 1,try 2,try 3,try 3";
  });

  const { code } = await house.door("links", {}, other, bystander.token);
  const theirs = await browser.visit(`${other.url}/#link=${code}`);
  await theirs.locator(".who", { hasText: "bea" }).waitFor();
  for (const on of [there, theirs]) {
    await show(on, "map");
    await on.getByRole("img", { name: `${leader} down` }).waitFor();
  }
  await theirs.close();
  await revive();
  await there.close();
});

test("when its node dies the page says so, carries on at another, and misses nothing when it is back", async () => {
  const [own, other] = house.nodes;
  await newSession(page);
  await page.reload(); // The counts by topic start again.
  await sees((await say(page, "echo, before")).locator(".markdown"), "before");
  const { session } = (await house.door("asks?page_size=1")).asks[0];
  const revive = house.kill(own);
  await sees(page, "This node does not answer.");
  await house.door("asks", { text: "echo, while it was down", session, wait: "20s" }, other);
  for (const words of ["a", "b", "c"]) await house.door("markers", { kind: "observation", words }, other);
  await inspect(page, "lost");

  const [carried] = await Promise.all([page.waitForEvent("popup"), act(button(page, `Carry on at ${other.name}`), 0)]);
  await sees(carried.locator(".markdown"), "while it was down");
  assert.equal(carried.url(), `${other.url}/#/chat/${session}`);
  assert.equal(page.context().pages().length, 2);
  await carried.close();

  await show(page, "map");
  await page.getByRole("img", { name: new RegExp(`${own.name} down, ${other.name} unknown`) }).waitFor();
  await inspect(page, "map-lost");
  await revive();
  await page.locator(".banner").waitFor({ state: "detached" });
  await page.locator(".topics li", { hasText: /^marker3$/ }).waitFor();
  await show(page, `chat/${session}`);
  await sees(page.locator(".markdown"), "while it was down");
});

test("a page that no node served cannot hand this one a seat", async () => {
  const stranger = await browser.visit(`${house.outside}/calls`);
  const opening = stranger.waitForEvent("popup");
  await stranger.evaluate(
    ([url, seat]) => {
      const tab = open(`${url}/#/carried/holds`);
      addEventListener("message", () => tab.postMessage({ seat }, "*"));
    },
    [house.nodes[0].url, bystander.token],
  );
  const tab = await opening;
  await button(tab, "Take a seat").waitFor();
  await stranger.context().close();
});

test("a node with no quorum draws none of the others as alive", async () => {
  await show(page, "map");
  for (const node of house.nodes.slice(1)) house.kill(node);
  await page.getByRole("img", { name: /cut off, \w+ unknown, \w+ unknown/ }).waitFor();
});
