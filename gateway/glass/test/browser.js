import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Starts the Chromium that CHROMIUM names, or the one on the PATH. */
export async function openBrowser() {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((dir) => join(dir, "chromium"))
      .find(existsSync);
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const faults = [];
  return {
    /** What no page may do: throw, break its policy, open a dialog, or ask anything of another origin. */
    faults,
    close: () => browser.close(),
    /** Opens a page that shares nothing with any other. */
    async visit(url) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      page.setDefaultTimeout(20_000);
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
export const focused = (page) =>
  page.evaluate(() => document.activeElement.getAttribute("aria-label") ?? document.activeElement.textContent);

export async function show(page, path) {
  await page.evaluate((hash) => {
    location.hash = hash;
  }, `#/${path}`);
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
