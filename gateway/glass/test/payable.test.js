// The main road: after `up`, the accounts payable example is set up, run, approved and audited with nothing but the page.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { act, button, click, enact, fill, openBrowser, phone, row, say, sees, show } from "./browser.js";
import { authenticator, eventually, oneNode, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

const example = join(import.meta.dirname, "../../../docs/examples/payable");
const codes = {};
let house, browser, page;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: oneNode, manifest: null }), openBrowser()]);
  const port = await freePort();
  const bank = house.start("python", ["-B", join(example, "bank.py"), house.nodes[0].url, String(port)]);
  writeFileSync(join(house.dir, "payable.yaml"), readFileSync(join(example, "manifest.yaml"), "utf8").replace(":9000", `:${port}`));
  page = await browser.visit(house.firstLink);
  await eventually("the bank listens", () => bank.err.includes("Uvicorn running"));
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

async function nextStep(name) {
  await show(page, "holds");
  await page.getByRole("region", { name: "First steps" }).getByRole("link", { name }).click();
}

test("a new cell leads its owner to people, a manifest and a model", async () => {
  await nextStep("Enrol the name owner");
  for (const name of ["owner", "ada", "lin", "max"]) {
    await fill(page, { Name: name });
    await button(page, "Enrol").click();
    await page.getByRole("img", { name: `QR code for ${name}` }).waitFor();
    codes[name] = authenticator(await page.locator(".enrolment code").textContent());
    await click(button(page, "Done"));
  }

  await nextStep("A manifest");
  await page.getByLabel("Open a file").setInputFiles(join(house.dir, "payable.yaml"));
  await eventually("the file is read", async () => (await page.getByLabel("Manifest", { exact: true }).inputValue()).includes("daily-cap"));
  await act(button(page, "List its changes"), 0);
  await sees(row(page, "policies/petty"), "grave");
  await inspect(page, "manifest");
  await enact(button(page, "Apply them"), codes.owner());

  await nextStep("Add a model");
  await fill(page, { Name: "local", "Its server’s URL": `${house.outside}/v1`, Model: "scripted" });
  await enact(button(page, "Add it"));
  await show(page, "house/shelf");
  await row(page, "bank/pay").waitFor();
  await nextStep("Ask clerk to use a tool");
});

test("a petty payment runs, and a large one takes two people's phones", async () => {
  await sees(await say(page, 'clerk, pay {"to":"acme","usd":10.1}'), "payment 1: $10.10 to acme, approved by nobody");
  await sees(await say(page, 'clerk, pay {"to":"elm","usd":12000}'), "It waits for a Yes from 2 of ada, lin and max.");
  assert.equal(await button(page, "Yes").count(), 0);
  if (process.env.SCREENSHOTS) await inspect(page, "payable-chat");

  for (const name of ["ada", "lin"]) {
    const theirs = await browser.visit(house.nodes[0].url, phone);
    await fill(theirs, { Name: name, "Code from your authenticator": codes[name]() });
    await button(theirs, "Take a seat").click();
    const card = theirs.locator(".inbox .hold");
    for (const words of [
      "Pays a vendor.",
      "large: this passes 10,000 by 2,000",
      "daily-cap: this leaves 37,989.9 of 50,000",
      "1 similar call",
    ]) {
      await sees(card, words);
    }
    assert.deepEqual(await card.locator(".arguments :is(dt, dd)").allTextContents(), ["Vendor (to)", "elm", "Amount (usd)", "12000"]);
    if (name === "lin") await inspect(theirs, "payable-inbox");
    await act(button(card, "Yes"));
    await sees(card, name === "ada" ? "It waits for a Yes from lin or max." : "payment 2: $12000.00 to elm, approved by ada and lin");
    await theirs.close();
  }
  await sees(page, "The bank says: payment 2");
});

test("an auditor finds it, with each Yes and its time, and exports it", async () => {
  await page.getByRole("link", { name: "Audit" }).click();
  await fill(page, { Tool: "bank/pay", Condition: "args.usd > 1000" });
  await button(page, "Search").click();
  const found = page.getByRole("list", { name: "Found" }).locator(".row");
  await eventually("one is found", async () => (await found.count()) === 1);
  await act(button(page, "Export these as CSV"), 0);
  await browser.saved(/"owner","ada lin","ran","payment 2/);

  await found.getByRole("link").click();
  await sees(page.locator(".timeline"), "confirmed by ada and lin");
  const { holds } = await house.door("holds?act=bank/pay");
  const times = await page.locator(".yeses time").evaluateAll((all) => all.map((time) => time.dateTime));
  assert.deepEqual(
    times,
    holds[0].yeses.map(({ at }) => at),
  );
  assert.equal(times[1], holds[0].decided_at);
  await inspect(page, "story");
});
