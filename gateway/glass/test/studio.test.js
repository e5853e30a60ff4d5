// The Studio in Chromium, against a real cell. The tests share it, and run in order.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { act, button, enact, files, openBrowser, ready, row, sees, show } from "./browser.js";
import { eventually, oneNode, openHouse } from "./house.js";
import { inspect } from "./inspect.js";

let house, browser, page;

before(async () => {
  [house, browser] = await Promise.all([openHouse({ flags: oneNode }), openBrowser()]);
  page = await browser.visit(house.firstLink);
});
afterEach(() => assert.deepEqual(browser.faults.splice(0), []));
after(() => Promise.all([browser?.close(), house?.close()]));

const link = (name) => page.getByRole("link", { name });
const save = () => act(button(page, "Save to the bench"));
const editor = () => page.getByLabel("Template");
const lights = (names) =>
  eventually(`${names} are lit`, async () => (await page.locator(".hull .lit text").allTextContents()).join(", ") === names);

test("a brief is drafted, tried and promoted with two Yeses", async () => {
  await show(page, "studio");
  await page.getByLabel("Brief the workshop").fill("make a teller");
  await act(button(page, "Send"));
  await sees(page, /Cut version 1 of teller from revision 1 by workshop/);
  await act(button(page, "Yes"));
  await sees(page, /has been judged/);

  await show(page, "studio");
  await link("teller, version 1").click();
  await sees(page.getByRole("list", { name: "Verdicts" }), "Consequential among those: bank/pay.");
  await button(page, "Hops of the candidate on pays").click();
  await sees(page.getByRole("list", { name: "Hops" }), "bank/pay was withheld");
  await lights("hear, recall, work edge, work, reply, read, settle");
  assert.deepEqual(await house.bankCalls(), []);
  await inspect(page, "experiment");
  await link("Read the candidate on pays").click();
  await sees(page.locator(".timeline"), "bank/pay was withheld");
  await page.goBack();

  await enact(button(page, "Promote"));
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
  await act(button(page, "Ask"));
  await lights("hear, recall, chat edge, work, read");
  await house.finishReply();
  await page.locator(".hull .now text", { hasText: "settle" }).waitFor();
  await house.finishReply();
  await lights("hear, recall, chat edge, work, reply, read, settle");
  await sees(page.getByRole("list", { name: "Hops" }), "<b>good day</b>");
  await inspect(page, "agent");

  await act(button(page, "Run the harness"));
  await files(button(page, "Decommission"), "teller");
  await link("teller, version 1 in the harness").waitFor();
  await enact(button(page, "Rest"));
  await enact(button(page, "Restore"));
});

test("a draft by hand keeps what was typed when it is refused, and its worlds can be replayed", async () => {
  const example = (path) => new URL(`../../../docs/examples/${path}`, import.meta.url).pathname;
  const template = readFileSync(example("studio/runner.yaml"), "utf8");
  await show(page, "studio/new");
  await page.getByLabel("Template").fill(template);
  await save();
  await sees(page.getByRole("alert"), /the bench has no "race.json"/);
  assert.equal(await page.getByLabel("Template").inputValue(), template);
  // A file that is mended and chosen again is read again.
  const world = join(house.dir, "race.json");
  writeFileSync(world, "{");
  await page.getByLabel("Files of its worlds").setInputFiles(world);
  await save();
  await sees(page.getByRole("alert"), /^worlds\[0\], "race.json"/);
  writeFileSync(world, readFileSync(example("worlds/race.json")));
  await page.getByLabel("Files of its worlds").setInputFiles(world);
  await save();
  await enact(button(page, "Put to work"));
  await link("runner, version 1").click();
  await sees(page.locator(".heading .status"), "judged");
  await link("Replay the candidate in race.json, seed 2").click();
  await sees(page, /seed 2 · alice: exp-runner-candidate/);
});

test("no draft is overwritten, and nothing typed is lost", async () => {
  await house.door("drafts", { template: "name: greeter" });
  await show(page, "studio/new");
  await save();
  await sees(page.getByRole("alert"), "There is a draft named greeter already");

  await show(page, "studio/agent:greeter");
  await sees(page, "Revision 1");
  const mine = "# Be kind.\nname: greeter\nprompt: Mine.\n";
  await editor().fill(mine);
  await show(page, "studio");
  await page.goBack();
  await page.reload();
  assert.equal(await editor().inputValue(), mine);
  assert.equal(await button(page, "Save, to put to work").isEnabled(), false);

  await house.door("drafts", { template: "name: greeter\nprompt: Theirs." });
  await save();
  await sees(page.getByRole("alert"), "has saved revision 2 of greeter since you began from 1");
  await act(button(page, "Save mine after it"));
  await ready(button(page, "Put to work"));
  assert.equal(await editor().inputValue(), mine);
  await page.getByLabel("An earlier revision").selectOption("2");
  await sees(page.locator(".bytes"), "Theirs.");
  for (const [name, text] of [
    ["Edit from this", /Theirs/],
    ["Drop my changes", /Mine/],
  ]) {
    await act(button(page, name), 0);
    await act(button(page, "Go ahead"), 0);
    assert.match(await editor().inputValue(), text);
  }

  await editor().fill("name: greeter\npromt: Hi\ntools: 7\n");
  await save();
  const faults = await page.locator(".fault").allTextContents();
  assert.deepEqual(
    faults.map((fault) => /promt|tools/.exec(fault)[0]),
    ["promt", "tools"],
  );
  assert.equal(await page.locator(".gutter").getAttribute("data-lines"), "1\n2\n3\n4");
  await inspect(page, "editor");
  await act(button(page, "Discard the draft"), 0);
  await act(button(page, "Go ahead"));
  await sees(page, "Bench");
  assert.deepEqual(
    (await house.door("drafts")).drafts.map(({ name }) => name),
    ["runner", "teller"],
  );
});

test("what has not been tried, or has been stopped, says so, and the hull draws the version that answers", async () => {
  const chain = [..."abcdefgh"].map((name, i, all) => ({ name: `node-${name}`, next: all[i + 1] && [`node-${all[i + 1]}`] }));
  const put = (more) => house.door("drafts", { template: JSON.stringify({ name: "teller", graph: chain, ...more }) });
  const yes = (hold) => house.door(`holds/${hold.id}:confirm`, {});
  await put({ cases: [{ name: "slow", ask: "slowly now", contains: ["now"] }] });
  await show(page, "studio");
  await sees(row(page, "teller").locator(".status"), "untried");
  const { ask_id } = await yes(await house.door("drafts/teller:putToWork", {}));
  await show(page, `studio/${ask_id}`);
  await sees(page.getByRole("list", { name: "Trials" }), "running");
  await act(button(page, "Stop"));
  await sees(page.getByRole("list", { name: "Trials" }), "stopped");
  assert.equal(await page.locator(".status", { hasText: /running|waiting/ }).count(), 0);
  await inspect(page, "graph");
  const { height } = await page.locator(".graph text").first().boundingBox();
  assert.ok(height >= 13, `a label is ${height} px high`);

  await put();
  await house.door(`experiments/${(await yes(await house.door("drafts/teller:putToWork", {}))).ask_id}?wait=20s`);
  await yes(await house.door("bodies/teller:promote", {}));
  await show(page, "studio/agent:teller");
  await enact(button(page, "Return to 1"));
  await sees(page, "Version 1, which stands");
  await page.getByRole("img", { name: "The graph has read, settle, decline." }).waitFor();
});

test("to a floor's seat, an agent of the universe is above it, and its spend is not nothing", async () => {
  const theirs = await browser.visit(await (await house.enrol("flo", "f:ops")).link());
  await sees(theirs, "What would you like");
  await show(theirs, "house/crew");
  await row(theirs, "clerk").waitFor();
  assert.doesNotMatch(await theirs.locator("main").textContent(), /\$0\.00/);
  await row(theirs, "teller").getByRole("link").click();
  await sees(theirs, "It is seated at u:one, above your level.");
  await theirs.close();
});

test("a world is started, played by its cells, watched and stepped through", async () => {
  await show(page, "worlds");
  await page.getByRole("radio", { name: "Tic-tac-toe" }).check();
  await page.getByLabel("Who plays crosses").selectOption("You");
  await page.getByLabel("Who plays noughts").selectOption("You");
  await inspect(page, "worlds");
  await act(button(page, "Start"));
  const marks = (on = page) => on.locator(".board td:not(.quiet)").allTextContents();
  const spectator = await browser.visit(await (await house.enrol("sam")).link());
  await Promise.all([spectator.locator(".who").waitFor(), page.locator(".board").waitFor()]);
  await spectator.goto(page.url());
  for (const [turn, cell] of [1, 4, 2, 5].entries()) {
    await act(button(page, `Play cell ${cell}`));
    for (const on of [page, spectator])
      await eventually(`move ${turn + 1} is on the board`, async () => (await marks(on)).length === turn + 1);
  }
  await sees(spectator, "Waiting for owner to play crosses.");
  await spectator.close();
  await page.getByLabel("cell", { exact: true }).fill("3");
  await inspect(page, "turn");
  await act(button(page, "Play"));
  await sees(page.getByRole("status"), /three_in_a_row/);
  const moves = (n) => page.locator(".plot", { hasText: "game.moves" }).locator("strong", { hasText: n }).waitFor();
  await moves("5");
  assert.deepEqual(await marks(), [..."XXXOO"]);
  await sees(page.locator(".axis"), "step");
  await inspect(page, "replay");
  await page.getByRole("slider").press("Home");
  await moves("0");
  assert.deepEqual(await marks(), []);
  await button(page, "Forward").click();
  await sees(page, /^Step 1 of/);
  assert.deepEqual(await marks(), [..."XO"]);
  await Promise.all([page.waitForEvent("download"), act(button(page, "Save the recording"), 0)]);
});

test("a template's warnings come before its start, a mended file is read again, and what is plotted is chosen", async () => {
  const [file, text] = [
    join(house.dir, "own.json"),
    readFileSync(new URL("../../../docs/examples/worlds/predator-prey.json", import.meta.url), "utf8"),
  ];
  await show(page, "worlds");
  writeFileSync(file, text.replace('"actions"', '"actoins"'));
  await page.getByLabel("Your own template").setInputFiles(file);
  await sees(page.locator(".note"), "actoins");
  await button(page, "Start all the same").waitFor();
  writeFileSync(file, text);
  await page.getByLabel("Your own template").setInputFiles(file);
  await ready(button(page, "Start"));
  await page.getByText("Choose what is plotted").click();
  const ticked = await page.getByRole("checkbox", { checked: true }).count();
  await page.getByRole("checkbox").first().uncheck();
  await act(button(page, "Start"));
  await eventually(
    "the plot grows",
    async () => (await page.locator(".plot polyline").first().getAttribute("points")).split(" ").length > 10,
  );
  assert.equal(await page.locator(".plot").count(), ticked - 1);
  await inspect(page, "world");
  await act(button(page, "Stop"));
  await sees(page.locator(".status"), "stopped");
});
