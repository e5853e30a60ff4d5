// The inbox, the audit and staying seated, in Chromium. The tests share their cell, and run in order.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { act, button, card, files, fill, openBrowser, phone, ready, row, say, sees, show } from "./browser.js";
import { clerkAndBank, eventually, oneNode, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

const manifest = (url) => `${clerkAndBank(url)}
policies:
  - {name: large, tools: [bank/pay], when: args.usd > 1000, approvers: [ada, lin], quorum: 2}
  - {name: hers, tools: [bank/pay], when: args.usd == 500, approvers: [ada]}
  - {name: huge, tools: [bank/pay], when: args.usd == 7, class: grave}
`;

let house, browser, page, hers, owner, ada, lin, max;

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: oneNode, manifest }), openBrowser()]);
  [ada, lin, max] = await Promise.all(["ada", "lin", "max"].map((name) => house.enrol(name)));
  page = await browser.visit(house.firstLink);
  await sees(page, "What would you like");
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const pay = (to, usd, who) => house.ask(`clerk, pay ${JSON.stringify({ to, usd })}`, who?.door);
const open = async () => (await house.door("holds?status=open")).holds;
const cancelAll = async () => Promise.all((await open()).map(({ id }) => house.door(`holds/${id}:cancel`, {})));

test("no key that types or scrolls decides anything", async () => {
  await say(page, 'clerk, pay {"to":"acme","usd":1}');
  await ready(button(page, "Cancel"));
  await page.keyboard.type(" and the next ");
  assert.equal(await page.getByRole("textbox", { name: "Ask" }).inputValue(), " and the next ");
  await pay("birch", 2, max);
  const [{ id }] = await open();
  const keys = async () => {
    await ready(button(page, "Cancel").first());
    for (const key of ["Space", "Enter", "PageDown", "ArrowDown", "End", "y", "Space"]) await page.keyboard.press(key);
  };
  for (const view of ["holds", "holds/all", `holds/${id}`]) {
    await show(page, view);
    await keys();
  }
  await page.getByLabel("Reason").focus();
  await keys();
  await show(page, "house");
  await fill(page, { Name: "keys" });
  await page.keyboard.press("Enter");
  await keys();
  assert.equal((await open()).length, 3);
  await cancelAll();
});

test("a double click on Rest leaves it rested, and one run of an intention opens by itself", async () => {
  await house.ask("echo, every second, tick");
  await show(page, "analyzer/intention");
  await page
    .getByRole("link", { name: /^Open: .*tick/ })
    .first()
    .waitFor();
  await act(button(page, /^Rest: .*tick/));
  await page.keyboard.press("Space");
  await act(button(page, /^Restart: .*tick/));
  await act(button(page, /^Rest: .*tick/));
  await ready(button(page, /^Restart: .*tick/));
  await page
    .getByRole("link", { name: /^Open: .*tick/ })
    .first()
    .click();
  await page.getByRole("region", { name: "Timeline" }).waitFor();
  assert.equal(await page.locator(".exchange").count(), 1);
});

test("a phone opens on the two holds of 32 that are hers, and a link leads through signing in to its hold", async () => {
  const mine = [await pay("elm", 12000, max)];
  for (let i = 0; i < 30; i++) await pay(`other${i}`, 10 + i);
  mine.push(await pay("oak", 500, max));
  hers = await browser.visit(await ada.link(), phone);
  await hers.getByRole("link", { name: "Inbox 2 waiting" }).waitFor();
  await card(hers, "elm").waitFor();
  assert.equal(await hers.locator(".hold").count(), 2);

  const his = await browser.visit(`${house.nodes[0].url}/#/holds/${mine[0].hold_id}`, phone);
  await fill(his, { Name: "lin", "Code from your authenticator": lin.code() });
  await act(button(his, "Take a seat"));
  await act(button(card(his, "elm"), "Yes"));
  await sees(his, "It waits for a Yes from ada.");
  await his.close();

  await page.setViewportSize(phone);
  const count = page.locator(".views a .count").first();
  await sees(count, "30");
  assert.ok((await count.boundingBox()).height < 20, "the count is on one line");
  await page.setViewportSize({ width: 1280, height: 800 });
});

test("a card says who asked and who has said Yes, and stays with what came of it", async () => {
  const large = card(hers, "elm");
  for (const words of ['clerk, pay {"to":"elm"', "Held by policy large.", "lin said Yes"]) await sees(large, words);
  await house.door("people/max:revoke", {});
  await sees(large, "max has left the cell, or been revoked");
  await inspect(hers, "inbox");

  await card(hers, "oak").getByLabel("Reason").fill("no such invoice");
  await act(button(card(hers, "oak"), "Cancel"));
  await sees(card(hers, "oak"), "Cancelled by ada, who said “no such invoice”");
  await act(button(large, "Yes"));
  await sees(large, "The tool answered: paid");
  assert.deepEqual(await large.locator(".yeses strong").allTextContents(), ["lin", "ada"]);
  await sees(hers, "Nothing waits for you.");
  await inspect(hers, "inbox-done");

  await large.getByRole("link", { name: "Its ask" }).click();
  const kinds = hers.locator(".timeline .kind:not(:empty)");
  await eventually("the timeline is whole", async () => (await kinds.allTextContents()).join() === "model,wait,wait,tool,model");
  await sees(hers.locator(".timeline .model"), "$0.0022 · 420 tokens in, 64 out");
  await inspect(hers, "timeline");
  await show(page, "analyzer");
  await button(page, "Next").click();
  await sees(page, "Page 2");
  await button(page, "Next").click();
  await sees(page.locator(".marker", { hasText: "confirmed" }), "lin and ada");
});

test("a reload keeps the page, and the last page gives way when it empties", async () => {
  await pay("last", 1);
  await show(page, "holds");
  for (const n of [2, 3, 4]) {
    await button(page, "Next").click();
    await sees(page, `Page ${n}`);
  }
  await page.reload();
  await sees(page, "Page 4");
  await act(button(card(page, "other0"), "Cancel"));
  await sees(page, "Page 3");
  await sees(card(page, "other0"), "Cancelled by owner");
  assert.equal(await page.getByText("Nothing waits").count(), 0);
  await cancelAll();
});

test("several holds are decided together, and only those that were ticked", async () => {
  await show(page, "chat");
  for (const to of ["ash", "fir", "yew", "=1+1", "declined"]) await pay(to, 3);
  await show(page, "holds");
  for (const to of ["ash", "=1+1", "declined"]) await card(page, to).getByRole("checkbox").check();
  await inspect(page, "together");
  await act(button(page, "Yes to 3 holds"));
  await sees(card(page, "ash"), "It ran.");
  await sees(card(page, "declined").locator(".result"), /It did not succeed.*no funds/);
  assert.equal((await open()).length, 2);
  for (const to of ["fir", "yew"]) await card(page, to).getByRole("checkbox").check();
  await act(button(page, "Cancel 2 holds"), 2);
  await sees(page, "Nothing waits for you.");
});

test("a Yes that is refused, and a third wrong code, say so on the card", async () => {
  owner = await house.enrol("owner");
  await pay("grave", 7);
  const grave = card(page, "grave");
  for (let tries = 0; tries < 3; tries++) {
    await grave.getByLabel("Code").fill("000000");
    await act(button(grave, "Yes"));
  }
  await sees(grave, "Cancelled after 3 wrong codes.");

  const { hold_id } = await pay("void", 4);
  await ready(button(card(page, "void"), "Yes"));
  const forbid = await house.door("policies", { name: "no", tools: ["bank/pay"], when: "args.usd == 4", class: "forbidden" });
  await house.door(`holds/${forbid.id}:confirm`, {});
  await show(page, `holds/${hold_id}`);
  await act(button(page, "Yes"));
  await sees(page.locator(".hold"), "policy no forbids it");
});

test("an ask that was stopped after its payment ran says both, wherever it is shown", async () => {
  const { id, hold_id, session } = await pay("slow", 5);
  await house.door(`holds/${hold_id}:confirm`, {});
  await eventually("it is paid", async () => (await house.door(`asks/${id}`)).acts[0].outcome === "ran");
  await show(page, "analyzer");
  await act(button(page, /^Stop: .*slow/));
  for (const view of ["analyzer", "asks", `chat/${session}`]) {
    await show(page, view);
    await page
      .locator(`nav a[aria-current][href^="#/${view === "analyzer" ? view : "chat"}"]`)
      .first()
      .waitFor();
    await sees(page.locator("main .status"), "but bank/pay ran");
  }
});

test("a payment is found by its argument, its people and its day, and exported as text", async () => {
  const found = page.getByRole("list", { name: "Found" }).locator(".row");
  const search = async (values, n) => {
    await fill(page, values);
    await button(page, "Search").click();
    await eventually(`${n} are found`, async () => !(await page.locator(".loading").count()) && (await found.count()) === n);
  };
  const today = new Date().toLocaleDateString("sv");
  await show(page, "audit");
  await search({ To: "2020-01-01" }, 0);
  await search({ To: today, Condition: "args.usd == 3" }, 3);
  const [saved] = await Promise.all([page.waitForEvent("download"), act(button(page, "Export these as CSV"), 0)]);
  const lines = readFileSync(await saved.path(), "utf8")
    .trimEnd()
    .split("\r\n");
  assert.equal(lines.length, 4);
  assert.ok(
    lines.some((line) => line.includes(`"'=1+1 is paid"`)),
    lines.join("\n"),
  );

  await search({ Condition: "", "An argument is": "$12,000", Person: "Lin", Tool: "bank/*" }, 1);
  await page.reload();
  await sees(found, "Asked by max · Yes from lin and ada");
  await inspect(page, "audit");
  await found.getByRole("link").click();
  await page.locator(".yeses time").nth(1).waitFor();

  await show(page, "audit/holds");
  await search({ "An argument is": "OAK" }, 1);
  await sees(found, "no such invoice");
  await show(page, "audit/record");
  await sees(page.locator(".rows"), /arguments: .*"slow"/);
  await sees(page.locator(".rows"), "clerk · asks/");
  assert.doesNotMatch(await page.locator(".rows").textContent(), /did:key/);
});

test("words are erased once their impact is seen, and a level is given a retention", async () => {
  await show(page, "audit/erase");
  await fill(page, { Words: "No such invoice" });
  await act(button(page, "Ask to erase them"));
  const sheet = page.getByRole("dialog");
  await sees(sheet.locator(".touches"), "No such invoice");
  await inspect(page, "erase");
  await sheet.getByLabel("Code").fill(owner.code());
  await act(button(sheet, "Yes"));
  await sheet.locator(".result").waitFor();
  await button(sheet, "Close").click();
  assert.equal(await page.getByLabel("Words", { exact: true }).inputValue(), "");
  await show(page, "audit/holds%3Fperson%3Dada");
  await sees(page.locator(".found"), "[forgotten]");
  assert.doesNotMatch(await page.locator(".found").textContent(), /no such invoice/);

  await show(page, "house");
  await button(page, "Retention: Floor ops").click();
  await fill(page, { "Days to keep words": "30" });
  await inspect(page, "retention");
  await files(button(page, "Set it"), "30");
  await cancelAll();
});

test("a seat serves every tab, and sessions are the cell's to list", async () => {
  const tab = await page.context().newPage();
  await tab.goto(house.nodes[0].url);
  await tab.locator(".who", { hasText: "owner" }).waitFor();
  await tab.close();

  const elsewhere = await browser.visit(await house.link());
  await elsewhere.locator(".who").waitFor();
  await show(elsewhere, "chat");
  await sees(elsewhere.locator(".sessions"), '"slow"');
  await button(elsewhere, "Older").click();
  await sees(elsewhere.locator(".sessions"), "other20");
  await elsewhere.close();
});

test("a person is enrolled at a level from a list, made a master, and revoked", async () => {
  await show(page, "house/people");
  await fill(page, { Name: "flo" });
  await page.getByLabel("Level").selectOption("Floor ops");
  await act(button(page, "Enrol"));
  await sees(row(page, "flo"), "person at u:one/f:ops");
  await act(button(page, "Done"), 0);
  await files(button(page, "Make a master: lin"), "grave");
  await act(button(page, "Revoke ada"), 0);
  await inspect(page, "people");
  await act(button(page, "Go ahead"));
  await sees(row(page, "ada").locator(".status"), "revoked");
  await sees(hers, "Your seat has ended.");
});
