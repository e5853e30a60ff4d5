import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { laptop, phone } from "./browser.js";

/**
 * Checks what a page now shows, in both themes, on a laptop and a phone: axe-core finds nothing, nothing is wider than
 * the screen, and the keyboard can reach all that a pointer can. With SCREENSHOTS set to a directory, it saves pictures there.
 */
export async function inspect(page, name) {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const own = page.viewportSize();
  for (const { width, height } of own.width === phone.width ? [laptop, phone] : [phone, laptop]) {
    await page.setViewportSize({ width, height });
    if (process.env.SCREENSHOTS) await page.waitForTimeout(700); // A hold's buttons are dim for a moment after they move.
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const view = `${name}-${width}-${colorScheme}`;
      if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${view}.png`) });
      // Only contrast differs between the themes.
      const options = {
        resultTypes: ["violations"],
        preload: false,
        ...(colorScheme === "dark" && { runOnly: ["color-contrast", "link-in-text-block"] }),
      };
      const { violations } = await page.evaluate((given) => window.axe.run(given), options);
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${view}: ${id}: ${html}`)),
        [],
      );
    }
    const tooWide = await page.$$eval("html, main, .thread, dialog", (all) =>
      all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.tagName),
    );
    assert.deepEqual(tooWide, [], `${name} scrolls sideways at ${width}`);
  }
  const unreachable = await page.$$eval("a, button:not([role=option]), input, select, textarea, summary", (all) =>
    all.filter((e) => e.tabIndex < 0).map((e) => e.outerHTML),
  );
  assert.deepEqual(unreachable, []);
}
