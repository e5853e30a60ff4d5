// The watches, the measurements and the kernel's intentions in Chromium. The tests share their cells, and run in order.
import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { act, button, enact, files, openBrowser, row, say, sees, show } from "./browser.js";
import { openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: ["--cells", "one"] }), openBrowser()]);
  page = await browser.visit(house.firstLink);
  await sees(page, "What would you like of cell one?");
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const card = (name) => page.locator(".measurements li", { hasText: name });
const reds = (n) => page.getByRole("link", { name: `Watches ${n} red` }).waitFor();

test("a measurement is unknown until there is evidence, and a thumb is some", async () => {
  await show(page, "watches");
  await sees(card("Experience"), "No thumb has been given");
  assert.deepEqual(await page.locator(".measurements .value").allTextContents(), Array(5).fill("unknown"));

  await show(page, "chat");
  const exchange = await say(page, "echo, hello");
  await act(button(exchange, "Thumbs down"));
  await exchange.getByRole("button", { name: "Thumbs down", pressed: true }).waitFor();
  await reds(1);
  await inspect(page, "thumbs");
  await show(page, "watches");
  await sees(card("Experience"), "0 of 1 thumbs were up");
  await sees(card("Efficiency"), "100%");
  await sees(row(page, "experience"), "handed to a person");
  await inspect(page, "watches-red");

  await row(page, "experience").getByRole("link", { name: "See the chain" }).click();
  await sees(page.locator(".tree"), "get watch experience green");
  await show(page, "chat");
  await act(button(exchange, "Thumbs up"));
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
  await act(button(form, "Add it"));
  await sees(form.getByRole("alert"), "name");
  await form.getByLabel("Name").fill("crowd");
  await enact(button(form, "Add it"));
  await sees(row(page, "crowd"), "handed-over");
  await act(button(row(page, "crowd"), /^Try again/));

  await form.getByRole("combobox", { name: "Watch" }).selectOption("crowd");
  assert.equal(await form.getByLabel("Threshold").inputValue(), "2");
  await form.getByLabel("Threshold").fill("3");
  await enact(button(form, "Change it"));
  await sees(row(page, "crowd").locator(".status"), "green");
  await row(page, "crowd").getByText("Earlier reds").click();
  await sees(row(page, "crowd"), "It recovered");
  assert.equal(await row(page, "crowd").locator(".outcome").count(), 1);
  await inspect(page, "watches");
  await enact(button(page, "Remove watch crowd"));
  await row(page, "crowd").waitFor({ state: "detached" });
});

test("grading holds to be turned on, and resting a kernel's intention is grave", async () => {
  await enact(button(page, "Turn grading on"));
  await act(button(page, "Turn grading off"));
  await button(page, "Turn grading on").waitFor();

  await show(page, "watches/kernel");
  await sees(row(page, "Resiliency"), "when a watch goes red, get it green");
  assert.equal(await page.locator(".row").count(), 6);
  await inspect(page, "kernel");
  await files(button(page, "Rest Resiliency"), "grave");
});
