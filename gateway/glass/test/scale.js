// Times the inbox and the searches of a large cell. BenchmarkPage, in package cell, makes that and runs this.
import assert from "node:assert/strict";
import { button, fill, openBrowser, phone, show } from "./browser.js";

const [url] = process.argv.slice(2);
const [target, runs] = [300, 7];

/** Runs in the page. From a click to the frame after the one that shows so many of something, in milliseconds. */
function timeClick([selector, n]) {
  const earlier = new Set(document.querySelectorAll(selector));
  const isDrawn = () => [...document.querySelectorAll(selector)].filter((one) => !earlier.has(one)).length >= n;
  window.took = new Promise((resolve) => {
    const watch = (began) => requestAnimationFrame(() => (isDrawn() ? setTimeout(() => resolve(performance.now() - began)) : watch(began)));
    addEventListener("click", (event) => watch(event.timeStamp), { capture: true, once: true });
  });
}

async function timed(control, selector, n) {
  await control.page().evaluate(timeClick, [selector, n]);
  await control.click();
  return control.page().evaluate(() => window.took);
}

const missed = [];

async function report(name, once, { judged = true, times = runs } = {}) {
  const took = [];
  for (let i = 0; i < times; i++) took.push(Math.round(await once(i)));
  took.sort((a, b) => a - b);
  const median = took[times >> 1];
  console.log(`${name.padEnd(52)} median ${median} ms, slowest ${took.at(-1)} ms`);
  if (judged && median >= target) missed.push(name);
}

async function asOwner(path, body) {
  const init = { method: "POST", body: JSON.stringify(body), headers: { Authorization: `Bearer ${process.env.OWNER_SEAT}` } };
  const response = await fetch(`${url}/v1/${path}`, init);
  assert.equal(response.status, 200, await response.clone().text());
  return response.json();
}

const browser = await openBrowser();
const page = await browser.visit(url, phone);
await page.evaluate((seat) => localStorage.setItem("cellward.seat", seat), process.env.HER_SEAT);
await page.reload();
await page.getByRole("link", { name: "Inbox 2 waiting" }).waitFor();

/** Leaves for a view that reads little, so that nothing is kept of the last. */
async function leave() {
  await show(page, "chat/new");
  await page.locator(".welcome").waitFor();
}

async function inbox() {
  await leave();
  return timed(page.getByRole("link", { name: "Inbox 2 waiting" }), ".hold .arguments", 2);
}

await report("The inbox", inbox);
await report("The inbox, from the start of loading the page", async () => {
  await page.goto("about:blank");
  await page.goto(`${url}/#/holds`, { waitUntil: "commit" });
  return (await page.waitForFunction(() => document.querySelectorAll(".hold .arguments").length === 2 && performance.now())).jsonValue();
});

const search = (view, values, rows) => async () => {
  await leave();
  await show(page, view);
  await page.locator(".found .row").first().waitFor();
  await fill(page, values);
  return timed(button(page, "Search"), ".found .row", rows);
};

const today = new Date().toLocaleDateString("sv");
await report("Calls by tool", search("audit", { Tool: "bank/pay" }, 25));
await report("Calls by person and day", search("audit", { Person: "person7", To: today }, 25));
await report("Calls by an argument, 1 in 10,000", search("audit", { "An argument is": "vendor7" }, 25));
await report("Calls by an argument and a person, 1 in 500,000", search("audit", { "An argument is": "vendor7", Person: "person7" }, 1));
await report("Calls by tool and a condition, 1 in 10", search("audit", { Tool: "bank/pay", Condition: "args.amount > 9000" }, 25));
await report("Holds by an argument, 1 in 1,000", search("audit/holds", { "An argument is": "vendor7" }, 10));
// No index knows what a condition will match, so this one reads 250,000 calls.
const rare = search("audit", { Condition: "args.amount > 9989" }, 25);
await report("Calls by a condition alone, 1 in 10,000", rare, { judged: false, times: 1 });

// Whom each hold waits for may have changed, so all 10,000 are weighed again.
const afterAChange = async (i) => {
  const { id } = await asOwner("levels", { scope: `f:floor${Date.now()}${i}` });
  await asOwner(`holds/${id}:confirm`, {});
  return inbox();
};
await report("The inbox, at once after a change to the cell", afterAChange, { judged: false });

await browser.close();
assert.deepEqual(browser.faults, []);
assert.deepEqual(missed, [], `these took ${target} ms or more`);
