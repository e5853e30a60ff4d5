// The Studio in Chromium, against a real cell. The tests share it, and run in order.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { button, openBrowser, sees, show } from "./browser.js";
import { eventually, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse(), openBrowser()]);
  page = await browser.visit(house.firstLink);
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const link = (name) => page.getByRole("link", { name });
const yes = () => button(page, "Yes").and(page.locator('[aria-disabled="false"]')).click();
const lights = (names) =>
  eventually(`${names} are lit`, async () => (await page.locator(".hull .lit text").allTextContents()).join(", ") === names);

test("a brief is drafted, tried and promoted with two Yeses", async () => {
  await show(page, "studio");
  await page.getByLabel("Brief the workshop").fill("make a teller");
  await page.keyboard.press("Enter");
  await sees(page, /Cut version 1 of teller from revision 1 by workshop/);
  await yes();
  await sees(page, /has been judged/);

  await show(page, "studio");
  await link("teller, version 1").click();
  await sees(page.getByRole("list", { name: "Verdicts" }), "Consequential among those: bank/pay.");
  await button(page, "Hops of the candidate on pays").click();
  await sees(page.getByRole("list", { name: "Hops" }), "bank/pay was withheld");
  await lights("hear, recall, work edge, work, reply, read, settle");
  assert.deepEqual(await house.bankCalls(), []);
  await inspect(page, "experiment");

  await button(page, "Promote").click();
  await yes();
  await sees(page.locator(".status"), "promoted");
  await show(page, "studio");
  await sees(page, "Version 1 at u:one · standard");
  await inspect(page, "studio");
});

test("an ask lights the hull as it goes", async () => {
  await link(/^teller$/)
    .last()
    .click();
  await page.getByLabel("Ask teller").fill("slowly <b>good day</b>");
  await page.keyboard.press("Enter");
  await lights("hear, recall, chat edge, work, read");
  await house.finishReply();
  await page.locator(".hull .now text", { hasText: "settle" }).waitFor();
  await house.finishReply();
  await lights("hear, recall, chat edge, work, reply, read, settle");
  await sees(page.getByRole("list", { name: "Hops" }), "<b>good day</b>");
  await inspect(page, "agent");

  await button(page, "Rest").click();
  await yes();
  await button(page, "Restore").waitFor();
});

test("a draft by hand keeps what was typed when it is refused, and its worlds can be replayed", async () => {
  const example = (path) => new URL(`../../../docs/examples/${path}`, import.meta.url).pathname;
  const template = readFileSync(example("studio/runner.yaml"), "utf8");
  await show(page, "studio/new");
  await page.getByLabel("Template").fill(template);
  await button(page, "Save to the bench").click();
  await sees(page.getByRole("alert"), /the bench has no "race.json"/);
  assert.equal(await page.getByLabel("Template").inputValue(), template);
  await page.getByLabel("Files of its worlds").setInputFiles(example("worlds/race.json"));
  await button(page, "Save to the bench").click();
  await button(page, "Put to work").click();
  await yes();
  await link("runner, version 1").click();
  await sees(page.locator(".heading .status"), "judged");
  await link("Replay the candidate in race.json, seed 2").click();
  await sees(page, /seed 2 · alice: exp-runner-candidate/);
});
