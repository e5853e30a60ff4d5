// The watches, the measurements and the kernel's intentions in Chromium. The tests share their cells, and run in order.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { button, openBrowser, say, sees, show } from "./browser.js";
import { openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse(), openBrowser()]);
  page = await browser.visit(house.firstLink);
  await sees(page, "What would you like of cell one?");
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const card = (name) => page.locator(".measurements li", { hasText: name });
const row = (name) => page.locator(".row").filter({ has: page.locator(".name").getByText(name, { exact: true }) });
const reds = (n) => page.locator(".views", { hasText: `Watches${n} red` }).waitFor();

async function sayYes() {
  await button(page, "Yes").and(page.locator('[aria-disabled="false"]')).click();
  await sees(page.locator(".status"), "confirmed");
  await show(page, "watches");
}

test("a measurement is unknown until there is evidence, and a thumb is some", async () => {
  await show(page, "watches");
  await sees(card("Experience"), "No thumb has been given");
  assert.deepEqual(await page.locator(".measurements .value").allTextContents(), Array(5).fill("unknown"));

  await show(page, "chat");
  const exchange = await say(page, "echo, hello");
  await button(exchange, "Thumbs down").click();
  await exchange.getByRole("button", { name: "Thumbs down", pressed: true }).waitFor();
  await reds(1);
  await inspect(page, "thumbs");
  await show(page, "watches");
  await sees(card("Experience"), "0 of 1 thumbs were up");
  await sees(card("Efficiency"), "100%");
  await sees(row("experience"), "handed to a person");
  await inspect(page, "watches-red");

  await row("experience").getByRole("link", { name: "See the chain" }).click();
  await sees(page.locator(".tree"), "get watch experience green");
  await show(page, "chat");
  await button(exchange, "Thumbs up").click();
  await reds(0);
  const help = await say(page, "help");
  await sees(help, "show the watches");
  assert.equal(await button(help, "Thumbs up").count(), 0);
});

test("a watch is added, changed and removed, each with a Yes", async () => {
  await show(page, "watches");
  const form = page.locator("form");
  await form.getByLabel("Name").fill("<b>");
  await form.getByLabel("Metric").selectOption("nodes");
  await form.getByLabel("Threshold").fill("2");
  await button(form, "Add it").click();
  await sees(form.getByRole("alert"), "name");
  await form.getByLabel("Name").fill("crowd");
  await button(form, "Add it").click();
  await sees(page, "Add watch crowd, which is red when nodes is above 2.");
  await sayYes();
  await sees(row("crowd"), "handed-over");
  await button(row("crowd"), /^Try again/).click();

  await form.getByRole("combobox", { name: "Watch" }).selectOption("crowd");
  assert.equal(await form.getByLabel("Threshold").inputValue(), "2");
  await form.getByLabel("Threshold").fill("3");
  await button(form, "Change it").click();
  await sayYes();
  await sees(row("crowd").locator(".status"), "green");
  await row("crowd").getByText("Earlier reds").click();
  await row("crowd").locator(".outcome").nth(1).waitFor();
  await inspect(page, "watches");
  await button(page, "Remove watch crowd").click();
  await sayYes();
  await row("trust").waitFor();
  assert.equal(await row("crowd").count(), 0);
});

test("grading holds to be turned on, and resting a kernel's intention is grave", async () => {
  await button(page, "Turn grading on").click();
  await sayYes();
  await button(page, "Turn grading off").click();
  await button(page, "Turn grading on").waitFor();

  await show(page, "watches/kernel");
  await sees(row("Resiliency"), "when a watch goes red, get it green");
  assert.equal(await page.locator(".row").count(), 6);
  await inspect(page, "kernel");
  await button(page, "Rest Resiliency").click();
  await sees(page.locator(".status"), "grave");
});
