// The page in Chromium, against two real cells. The tests share them, and run in order.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { act, button, click, newSession, openBrowser, ready, row, say, sees, show, tabTo } from "./browser.js";
import { authenticator, eventually, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;
const codes = {};

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: ["--nodes", "1"] }), openBrowser()]);
  page = await browser.visit(house.firstLink);
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const holdCount = (n) => page.getByRole("link", { name: `Inbox ${n} waiting` }).waitFor();

async function seatByCode(name) {
  const theirs = await browser.visit(house.nodes[0].url);
  await theirs.getByLabel("Name").fill(name);
  await theirs.getByLabel("Code").fill(codes[name]());
  await theirs.keyboard.press("Enter");
  await theirs.locator(".who", { hasText: name }).waitFor();
  return theirs;
}

test("the link that up prints seats one person, and leaves no secret behind", async () => {
  await sees(page, "What would you like of cell one?");
  assert.doesNotMatch(page.url(), /link=/);
  assert.deepEqual(await page.evaluate(() => [...Object.keys(localStorage), document.cookie]), ["cellward.seat", ""]);
  await inspect(page, "welcome");

  const second = await browser.visit(house.firstLink);
  await sees(second, "That link has been used");
  await inspect(second, "seat");
  await second.goto(house.cellward("page"));
  await second.locator(".who", { hasText: "owner" }).waitFor();
  const { id } = await second.evaluate(async () =>
    (await fetch("v1/seat", { headers: { Authorization: `Bearer ${localStorage["cellward.seat"]}` } })).json(),
  );
  await house.door(`seats/${id}:revoke`, {});
  await sees(second, "Your seat has ended");

  // A browser may still have the seat of an earlier cell at this address.
  await second.evaluate(() => localStorage.setItem("cellward.seat", "cw1.of.another"));
  await second.goto("about:blank");
  await second.goto(house.cellward("page"));
  await second.locator(".who", { hasText: "owner" }).waitFor();
  await second.close();
});

test("every suggestion works", async () => {
  const outcomes = [/^hello$/, /note|remember/i, /4 °C and raining/, /Open floor studio/, /every hour/, /what levels are here/];
  for (const [i, outcome] of outcomes.entries()) {
    if (i > 3) await newSession(page); // The first session offers the next by itself, until something holds.
    await act(i === 0 || i > 3 ? page.locator(".suggestions button").nth(i) : page.locator(".further button").first());
    await sees(
      page
        .locator(".answer")
        .nth(i > 3 ? 0 : i)
        .locator(".markdown, .hold"),
      outcome,
    );
    assert.equal(await page.locator(".status.bad").count(), 0);
  }
  await inspect(page, "help");
  await show(page, "holds");
  await act(button(page, "Cancel"));
  await sees(page, "Nothing waits for you");
});

test("the chip reads the kind and flips, and an address completes", async () => {
  await newSession(page);
  const box = page.getByRole("textbox", { name: "Ask" });
  for (const [text, kind] of [
    ["fix the weather tool", "objective"],
    ["echo, every 5 seconds, say hi", "intention"],
  ]) {
    await box.fill(text);
    await button(page, `Kind: ${kind}. Change it`).click();
    await box.fill("");
  }
  for (const [words, hint] of [
    ["echo, pay it, billed monthly", "Served once, now"],
    ["echo, tomorrow at 9am in Europe/Oslo, say hi", "at 09:00 in Europe/Oslo"],
    ["eco, hello", "did you mean echo?"],
  ]) {
    await box.fill(words);
    await sees(page.locator(".composer .hint"), hint);
  }
  await box.fill("echo, every 5 seconds, say hi");
  await button(page, "Kind: intention. Change it").click();
  await act(button(page, "Send"));
  await sees(page.locator(".answer"), "every 5 seconds, say hi");
  assert.equal((await house.door("asks?page_size=1")).asks[0].kind, "thought");

  await box.pressSequentially("librarian@");
  await inspect(page, "completion");
  await page.keyboard.press("Tab");
  assert.equal(await box.inputValue(), "librarian@two, ");
  await box.fill("echo@three, hi");
  await sees(page, /There is no cell named "three"/);
});

test("an ask of librarian@two parks while the seam is cut, and is answered once", async () => {
  await newSession(page);
  const first = await say(page, "librarian@two, what is the weather?");
  await sees(first, "4 °C and raining");
  await first.getByText("Journey").click();
  await sees(first, "librarian answered in cell two");
  await first.getByRole("link", { name: "See its timeline" }).click();
  await sees(page.locator(".timeline .seam"), "librarian answered in cell two");

  await show(page, "map");
  await act(button(page, "Cut for 5 minutes"));
  await button(page, "Heal the seam").waitFor();
  await show(page, "chat");
  await first.waitFor();
  const parked = await say(page, "librarian@two, is it raining in Oslo?");
  await sees(parked, "this ask is parked");
  await inspect(page, "parked");
  await parked.getByRole("link", { name: "See the map" }).click();
  await sees(page, "1 parked");
  await inspect(page, "map-cut");
  await act(button(page, "Heal the seam"));
  await sees(page, "Nothing is parked");
  await show(page, "chat");
  await sees(parked, "4 °C and raining");
  assert.equal(await page.locator(".markdown").count(), 2);
  const { asks } = JSON.parse(house.cellward("asks", "--cell", "two", "--json"));
  assert.equal(asks.filter((ask) => ask.text.includes("is it raining")).length, 1);
});

test("Enter on Yes runs nothing, and a click runs it", async () => {
  await newSession(page);
  const refused = await say(page, 'clerk, pay {"to":"mal\u202elory"}');
  await sees(refused.locator(".arguments"), "malU+202Elory");
  await ready(button(refused, "Cancel"));
  await button(refused, "Cancel").press("Enter");
  await sees(refused.locator(".hold"), "Cancelled by owner");
  await holdCount(0);

  const exact = '{"amount":9007199254740993,"to":"acme"}';
  const paid = await say(page, `clerk, pay ${exact}`);
  await holdCount(1);
  assert.deepEqual(await paid.locator(".arguments :is(dt, dd)").allTextContents(), ["amount", "9007199254740993", "to", "acme"]);
  await paid.getByText("Exact bytes").click();
  assert.equal(await paid.locator(".exact pre").textContent(), exact);
  await paid.getByText("Expected impact?").click();
  await sees(paid.locator(".touches"), "asked by owner");
  await inspect(page, "chat-hold");
  await ready(button(paid, "Yes"));
  const confirms = [];
  page.on("request", (request) => request.url().endsWith(":confirm") && confirms.push(request));
  await button(paid, "Yes").press("Enter");
  await button(paid, "Yes").press("NumpadEnter");
  await button(paid, "Yes").dispatchEvent("click", { detail: 2 }); // the end of a double click on something else
  assert.equal((await house.door("holds?status=open")).holds.length, 1);
  assert.deepEqual([confirms, await house.bankCalls()], [[], []]);
  await act(button(paid, "Yes"));
  await sees(paid, "The bank says: paid.");
  await paid.getByText("Acts · 1 call").click();
  await sees(paid, "bank/pay ran");
  assert.deepEqual([confirms.length, await house.bankCalls()], [1, [exact]]);
  await holdCount(0);
});

test("people enrol, take seats, and a grave act needs one's code and another's click", async () => {
  await show(page, "house/people");
  for (const name of ["owner", "ada", "lin"]) {
    await page.getByLabel("Name").fill(name);
    await act(button(page, "Enrol"));
    await page.getByRole("img", { name: `QR code for ${name}` }).waitFor();
    codes[name] = authenticator(await page.locator(".enrolment code").textContent());
    if (name === "lin") await inspect(page, "enrol");
    await click(button(page, "Done"));
  }
  const declare = async (name, code) => {
    const exchange = await say(page, `declare ${name} a master`);
    await exchange.getByLabel("Code").fill(code);
    await act(button(exchange, "Yes"));
    return exchange;
  };
  await newSession(page);
  const alone = await declare("ada", "no");
  await sees(alone, "Not confirmed.");
  await alone.getByLabel("Code").fill(codes.owner());
  await inspect(page, "grave");
  await click(button(alone, "Yes"));
  await sees(alone, "ada is a master");

  const together = await declare("lin", codes.owner());
  await button(together, "Yes").waitFor({ state: "detached" });
  await sees(together, /waits for .*ada/);
  const ada = await seatByCode("ada");
  await ada.getByRole("link", { name: "Inbox 1 waiting" }).click();
  await ready(button(ada, "Yes"));
  await inspect(ada, "holds");
  await click(button(ada, "Yes"));
  await sees(together, "lin is a master");
  await act(button(ada, "Leave your seat"));
  await button(ada, "Take a seat").waitFor();
  await eventually("ada's seat is revoked", async () => (await house.door("seats")).seats.find((seat) => seat.person === "ada").revoked);

  // A stranger's guesses do not lock her out of this browser.
  const guess = { method: "POST", body: JSON.stringify({ person: "ada", code: "no" }) };
  for (let i = 0; i < 5; i++) assert.equal((await fetch(`${house.nodes[0].url}/v1/seats`, guess)).status, 403);
  assert.ok((await house.door("people")).people.find((person) => person.name === "ada").locked_until);
  await show(page, "house/people");
  await sees(row(page, "ada").locator(".status"), "locked-out");
  await act(button(page, "Give a device key: ada"));
  await row(page, "ada").locator(".copyable").waitFor();
  await ada.getByLabel("Name").fill("Ada");
  await ada.getByLabel("Code").fill(codes.ada());
  await act(button(ada, "Take a seat"));

  // With other masters, her enrolment of someone shows the hold that waits for them.
  await ada.locator(".who", { hasText: "ada" }).waitFor();
  await show(ada, "house/people");
  await ada.getByLabel("Name").fill("eve");
  await button(ada, "Enrol").click();
  await sees(ada.locator(".enrolment"), /waits for a Yes from lin or owner/);
  await inspect(ada, "enrol-held");
  await click(button(ada, "Cancel"));
  await holdCount(0);
  await ada.close();
});

test("a reply full of HTML and script shows as text", async () => {
  await newSession(page);
  const hostile = [
    "<script>alert(1)</script>",
    '<img src=x onerror="alert(2)">',
    "[go](javascript:alert(3))",
    "![spy](http://127.0.0.1:1/spy.png)",
    '<style>*{display:none}</style><iframe src="/"></iframe>',
  ];
  const exchange = await say(page, `clerk, **bold** ${hostile.join(" ")}`);
  await exchange.locator(".markdown strong").waitFor();
  assert.equal(await exchange.locator(".markdown").textContent(), `bold ${hostile.join(" ")}`);
  assert.equal(await exchange.locator(".markdown :not(p, strong)").count(), 0);
  for (const view of ["asks", "analyzer"]) {
    await show(page, view);
    await sees(page.locator(".view"), hostile[0]);
    assert.equal(await page.locator("main :is(script, img, iframe, style)").count(), 0);
  }
});

test("what is quoted is drawn as it was written, and a forgotten note leaves the list of sessions", async () => {
  await newSession(page);
  const written = "2*3*4 **is** in __init__.py";
  await say(page, `librarian, remember that the sum ${written}`);
  await sees(page.locator(".sessions"), "the sum");
  for (const [ask, reply] of [
    [`echo, ${written}`, written],
    ["echo, [1]: hello", "[1]: hello"],
    ["librarian, what is the sum?", written],
  ]) {
    await sees((await say(page, ask)).locator(".markdown"), reply);
  }
  await house.ask("forget the sum");
  await page.locator(".sessions").getByText("the sum").waitFor({ state: "detached" });
});

test("a reply streams, and can be stopped", async () => {
  await newSession(page);
  const stopped = await say(page, "clerk, slowly and never finished");
  await sees(stopped.locator(".markdown"), "and never");
  await act(button(stopped, "Stop"));
  await sees(stopped.locator(".status"), "cancelled");

  const streamed = await say(
    page,
    "clerk, slowly ## Invoices\n\n| To | Due |\n|---|---|\n| Acme | 120 € |\n\n- one is **late**\n- see `bank/pay`, [the notes](https://example.com/) and so on",
  );
  await streamed.locator(".markdown strong").waitFor();
  await sees(streamed.locator(".status"), "working");
  await house.finishReply();
  await button(streamed, "Stop").waitFor({ state: "detached" });
  await inspect(page, "markdown");
});

test("the other views pass inspection, and the record's export verifies", async () => {
  const views = {
    asks: "owner → clerk",
    "audit/holds": "person.master",
    analyzer: "bank/pay",
    "analyzer/intention": "all is well",
    map: "0 parked",
    house: "Floor ops",
    "house/crew": "of $5.00 today",
    "house/shelf": "Pays someone.",
    "house/minds": "tokens in",
    "house/allowances": "128 asks",
    "audit/record": /ask\./,
  };
  for (const [view, text] of Object.entries(views)) {
    await show(page, view);
    await sees(page.locator("main"), text);
    await inspect(page, view.replace("/", "-"));
  }
  const [saved] = await Promise.all([page.waitForEvent("download"), act(button(page, "Export"), 0)]);
  await saved.saveAs(join(house.dir, "record.jsonl"));
  house.cellward("record", "verify", "record.jsonl", "--did", (await house.door("cell")).did);
});

test("the keyboard alone takes a seat, asks, says Yes, cuts, heals, rests and plays", async () => {
  const keys = await browser.visit(house.nodes[0].url);
  const press = async (control, key = "Enter") => {
    await tabTo(keys, control);
    await control.and(keys.locator(':not([aria-disabled="true"])')).waitFor();
    await keys.keyboard.press(key);
  };
  const link = (name) => keys.getByRole("link", { name }).first();
  await tabTo(keys, keys.getByLabel("Name"));
  await keys.keyboard.type("lin");
  await keys.keyboard.press("Tab");
  await keys.keyboard.type(`${codes.lin()}\n`);
  await press(link("Chat"));
  await tabTo(keys, keys.getByRole("textbox", { name: "Ask" }));
  await keys.keyboard.type("open floor keys\n");
  await ready(button(keys, "Yes"));
  await press(button(keys, "Yes"), "Space");
  await sees(keys, "Opened floor keys");
  await press(link("Map"));
  await press(button(keys, "Cut for 5 minutes"));
  await press(button(keys, "Heal the seam"));
  await button(keys, "Cut for 5 minutes").waitFor();
  await press(link("House"));
  await sees(keys, "Floor keys");
  await press(link("Worlds"));
  await press(keys.getByRole("radio", { checked: true }), "ArrowDown");
  await press(keys.getByLabel("Who plays crosses"), "y");
  await press(button(keys, "Start"));
  await press(button(keys, "Play cell 5"));
  await sees(keys.locator(".board"), "X");
  await press(button(keys, "Back"));
  await press(link("Analyzer"));
  await press(link("Intentions"));
  await press(button(keys, /^Rest: .*all is well/)); // It is the owner's, so this holds.
  await press(button(keys, "Cancel"));
  await sees(keys.locator(".status"), "cancelled");
  await keys.close();
});
