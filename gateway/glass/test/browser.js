import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";
import { eventually } from "./house.js";

const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, name))
    .find(existsSync);

/** Playwright turns off the rest of each browser's own traffic. From 1.65 it sends a command that Firefox ESR 153 lacks. */
const firefoxUserPrefs = {
  "network.captive-portal-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "dom.push.connection.enabled": false,
};

function launch(downloadsPath) {
  if (process.env.BROWSER_UNDER_TEST === "firefox")
    return firefox.launch({ channel: "moz-firefox", executablePath: onPath("firefox-esr"), firefoxUserPrefs, downloadsPath });
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
    downloadsPath,
  });
}

export const laptop = { width: 1280, height: 800 };
export const phone = { width: 390, height: 844 };

/** Starts the Chromium that CHROMIUM names, or the one on the PATH, or else Firefox if BROWSER_UNDER_TEST says. */
export async function openBrowser() {
  const downloads = mkdtempSync(join(tmpdir(), "glass-downloads-"));
  const browser = await launch(downloads);
  const faults = [];
  return {
    /** What no page may do: throw, break its policy, open a dialog, or ask anything of another origin. */
    faults,
    close: () => browser.close().then(() => rmSync(downloads, { recursive: true, force: true })),
    /** Waits for a saved file that matches a pattern. Firefox tells its driver nothing of one that a page has made. */
    saved: (pattern) =>
      eventually(`a file with ${pattern} is saved`, () =>
        readdirSync(downloads).some((name) => pattern.test(readFileSync(join(downloads, name), "utf8"))),
      ),
    /** Opens a page that shares nothing with any other. */
    async visit(url, viewport = laptop) {
      const context = await browser.newContext({ viewport });
      context.setDefaultTimeout(20_000);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
      page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
      page.on("request", (request) => {
        const asked = new URL(request.url());
        if (asked.origin !== new URL(url).origin || /eyJ|link=/.test(asked.pathname + asked.search)) faults.push(`a request for ${asked}`);
      });
      await page.goto(url);
      return page;
    },
  };
}

export const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
export const sees = (within, text) => within.getByText(text).first().waitFor();
export const row = (page, name) => page.locator(".row").filter({ has: page.locator(".name").getByText(name, { exact: true }) });
/** The cards of the holds that have an argument with a value. */
export const card = (page, value) => page.locator(".hold").filter({ has: page.locator("dd").getByText(value, { exact: true }) });
export const form = (page, name) => page.getByRole("form", { name });
export const ready = (control) => control.and(control.page().locator('[aria-disabled="false"]')).waitFor();
export const focused = (page) =>
  page.evaluate(() => document.activeElement.getAttribute("aria-label") ?? document.activeElement.textContent);

export async function show(page, path) {
  await page.evaluate((hash) => {
    location.hash = hash;
  }, `#/${path}`);
}

export async function newSession(page) {
  await show(page, "chat/new");
  await sees(page, "What would you like of cell one?");
}

/** Asks in the chat, and returns the exchange. */
export async function say(page, text) {
  await page.getByRole("textbox", { name: "Ask" }).fill(text);
  await page.keyboard.press("Enter");
  const exchange = page.locator(".exchange").filter({ has: page.locator(".said").getByText(text, { exact: true }) });
  await exchange.waitFor();
  return exchange;
}

/** Presses Tab until a control has the focus. */
export async function tabTo(page, control) {
  await control.waitFor();
  for (let presses = 0; !(await control.evaluate((element) => element === document.activeElement)); presses++) {
    if (presses === 150) throw new Error(`the keyboard cannot reach ${control}`);
    await page.keyboard.press("Tab");
  }
}

/** Fills fields by their labels. */
export async function fill(within, values) {
  for (const [label, value] of Object.entries(values)) await within.getByLabel(label, { exact: true }).fill(value);
}

/** Clicks until a click is taken. A button that is moved just as the pointer comes down is rightly deaf for a moment. */
export async function click(control) {
  const page = control.page();
  const watch = () => {
    const note = ({ target }) => {
      window.ignored = target.closest('[aria-disabled="true"]') !== null;
    };
    addEventListener("click", note, { capture: true, once: true });
  };
  do {
    await page.evaluate(watch);
    await control.click();
  } while (await page.evaluate(() => window.ignored));
}

const gaps = [150, 275, 400];
let acts = 0;

/**
 * Presses a button that acts, as someone who double-clicks does, and checks that it acted once. The second click goes to whatever
 * is under the pointer by then. It is timed in the page, so that a busy machine cannot stretch the gap, and is not marked as a second.
 */
export async function act(control, requests = 1) {
  const page = control.page();
  await control.waitFor();
  await page.evaluate(
    (gap) => {
      const [sent, realFetch] = [new Set(), window.fetch];
      window.fetch = (path, init) => {
        const key = init?.headers?.["Idempotency-Key"];
        if (key) sent.add(`${path} ${key}`);
        return realFetch(path, init);
      };
      window.doubled = new Promise((resolve) => {
        const again = ({ target, clientX, clientY }) => {
          if (target.closest('[aria-disabled="true"]')) return;
          removeEventListener("click", again, { capture: true });
          const click = new MouseEvent("click", { clientX, clientY, detail: 1, bubbles: true, cancelable: true });
          setTimeout(() => document.elementFromPoint(clientX, clientY)?.dispatchEvent(click), gap);
          setTimeout(() => resolve([...sent]), 520);
        };
        addEventListener("click", again, { capture: true });
      }).finally(() => {
        window.fetch = realFetch;
      });
    },
    gaps[acts++ % gaps.length],
  );
  await click(control);
  const sent = await page.evaluate(() => window.doubled);
  assert.equal(sent.length, requests, `a double click on ${control} sent ${sent.join(", ")}`);
}

/** Presses a button that files a hold, and says Yes to that. */
export async function enact(control, code) {
  await act(control);
  const sheet = control.page().getByRole("dialog");
  if (code) await sheet.getByLabel("Code").fill(code);
  await act(button(sheet, "Yes"));
  await sees(sheet.locator(".status"), "confirmed");
  await button(sheet, "Close").click();
}

/** Presses a button that files a hold with some words, and leaves that open. */
export async function files(control, words) {
  await act(control);
  const sheet = control.page().getByRole("dialog");
  await sees(sheet, words);
  await button(sheet, "Close").click();
}

/** Double-clicks a button that leaves the page, and checks that it acted once. The door answers only after the second click. */
export async function actAndLeave(control, door) {
  const page = control.page();
  let sent = 0;
  const clicked = Promise.withResolvers();
  await page.route(door, async (route) => {
    sent++;
    await clicked.promise;
    await route.continue();
  });
  await ready(control);
  await control.click();
  await control.dispatchEvent("click", { detail: 1 });
  const from = page.url();
  clicked.resolve();
  await page.waitForURL((url) => url.href !== from);
  assert.equal(sent, 1);
}
