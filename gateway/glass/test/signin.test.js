// People's whole road, against a real provider and Chromium's virtual authenticator.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { button, card, click, fill, form, openBrowser, ready, row, say, sees, show } from "./browser.js";
import { authenticator, clerkAndBank, eventually, oneNode, openHouse } from "./house.js";
import { inspect } from "./inspect.js";
import { clientSecret, openProvider } from "./provider.js";

const policies = `
policies:
  - {name: finance, tools: [bank/pay], approvers: ["group:finance"]}
  - {name: offshore, tools: [bank/pay], when: 'args.to == "offshore"', class: grave}
`;

const checkExport = `
import json, sys
from cellward.laws import record
print(json.dumps(record.verify_export(open(sys.argv[1], "rb"), sys.argv[2]).signed))
`;

let house, browser, provider, origin, owner, ada;

/** A browser of someone's own, with a device that keeps passkeys. */
async function device(url) {
  const page = await browser.visit(url);
  const tools = await page.context().newCDPSession(page);
  await tools.send("WebAuthn.enable");
  const options = { protocol: "ctap2", transport: "internal", hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  await tools.send("WebAuthn.addVirtualAuthenticator", { options });
  return page;
}

/** Presses a button that leaves the page. */
async function leaveBy(control) {
  await ready(control);
  await control.click();
}

async function visitProvider(page, account, from = button(page, /^Sign in with/)) {
  await leaveBy(from);
  await page.getByLabel("Account").fill(account);
  await button(page, "Go on").click();
}

const seated = (page, name) => sees(page.locator(".who"), name);
const signYes = (within) => click(button(within, "Yes, by passkey"));

describe("sign-in and passkeys", { skip: process.env.BROWSER_UNDER_TEST === "firefox" && "only Chromium has the authenticator" }, () => {
  before(async () => {
    process.env.OIDC_SECRET = clientSecret;
    const manifest = (url) =>
      `${clerkAndBank(url)}${policies}sign_in: {issuer: "${provider.issuer}", client_id: other, recheck: 1s,
        groups: [{name: finance, scope: f:ops}]}`;
    provider = await openProvider();
    [house, browser] = await Promise.all([openHouse({ flags: oneNode, manifest }), openBrowser()]);
    origin = house.nodes[0].url.replace("127.0.0.1", "localhost");
    provider.register([`${origin}/`]);
    provider.accounts.set("u-1", { preferred_username: "Ada@example.com", groups: ["Everyone", "Accounts Payable"] });
    provider.accounts.set("u-2", { preferred_username: "eve", groups: ["Guests"] });
    provider.accounts.set("u-3", { preferred_username: "lin", groups: ["Everyone"] });
  });
  afterEach(() => {
    const expected = (fault) => fault.startsWith(`a request for ${provider.issuer}/`) || /127\.0\.0\.1:\d+\/(\?state=|favicon)/.test(fault);
    assert.deepEqual(
      browser.faults.splice(0).filter((fault) => !expected(fault)),
      [],
    );
  });
  after(() => Promise.all([browser?.close(), house?.close(), provider?.close()]));

  test("the owner makes a passkey by invitation, and with it names the provider", async () => {
    const { url } = JSON.parse(house.cellward("invite", "owner", "--json"));
    owner = await device(url);
    await sees(owner, "You are invited as owner");
    await inspect(owner, "invitation");
    await click(button(owner, "Make a passkey"));
    await seated(owner, "owner");
    await sees(await browser.visit(url), "This invitation was used");

    await show(owner, "house/sign-in");
    await sees(owner, `${origin}/`);
    await fill(owner, { "Client id": "cellward", "Variable with the client’s secret": "OIDC_SECRET" });
    await owner.getByLabel("Groups, one to a line").fill("staff@universe=Everyone\nfinance=Accounts Payable");
    await inspect(owner, "sign-in");
    await click(button(owner, "Set it"));
    await signYes(owner.getByRole("dialog"));
    await sees(owner.getByRole("dialog").locator(".status"), "confirmed");
  });

  test("a person signs in, and approves by her group", async () => {
    const { hold_id } = await house.ask('clerk, pay {"to":"acme"}');
    ada = await device(`${origin}/#/holds/${hold_id}`);
    await button(ada, /^Sign in with/).waitFor();
    await inspect(ada, "ways-in");
    await visitProvider(ada, "u-1");
    await seated(ada, "ada");
    assert.equal(new URL(ada.url()).search, "");
    await click(button(card(ada, "acme"), "Yes"));
    await eventually("the bank is paid", async () => (await house.bankCalls()).length === 1);

    const eve = await browser.visit(origin);
    await visitProvider(eve, "u-2");
    await sees(eve, "The cell did not let you in");
  });

  test("she adds a passkey, and gives a grave Yes with it", async () => {
    await show(ada, "house/people");
    await fill(ada, { "What to call it": "laptop" });
    await click(button(form(ada, "Add a passkey"), "Add it"));
    await row(ada, "laptop").waitFor();
    await inspect(ada, "passkeys");

    await show(ada, "chat");
    const exchange = await say(ada, 'clerk, pay {"to":"offshore"}');
    await signYes(exchange);
    await sees(exchange, "signed by passkey");
    const [{ id }] = (await house.door("holds?status=open")).holds;
    house.cellward("yes", id);
    await eventually("the bank is paid again", async () => (await house.bankCalls()).length === 2);
  });

  test("the Python laws and the command both verify that Yes from the export", async () => {
    await show(ada, "house/people");
    const passkey = await row(ada, "laptop").locator("code").textContent();
    const [file, { did }] = [join(house.dir, "record.jsonl"), await house.door("cell")];
    house.cellward("record", "export", "-o", file);
    const env = { ...process.env, PYTHONPATH: join(import.meta.dirname, "../../python/src") };
    const signed = JSON.parse(execFileSync("python", ["-B", "-c", checkExport, file, did], { env, encoding: "utf8" }));
    assert.deepEqual(signed[0], { person: "ada", passkey, yeses: 1 });
    assert.deepEqual(JSON.parse(house.cellward("record", "verify", file, "--json")).signed, signed);
  });

  test("her passkey seats her again, and her browser seats a terminal", async () => {
    await click(button(ada, "Leave your seat"));
    await click(button(ada, "Use a passkey"));
    await seated(ada, "ada");
    for (const seatFile of ["near.seat", "far.seat"]) {
      const login = house.start(house.binary, ["login", "--browser", "--url", house.nodes[0].url, "--seat-file", seatFile]);
      const ended = once(login.child, "close");
      await ada.goto(await eventually("it prints an address", () => /^http\S+/m.exec(login.err)?.[0]));
      if (seatFile === "near.seat") {
        await leaveBy(button(ada, "Seat it"));
      } else {
        await click(button(ada, "It is on another machine"));
        login.child.stdin.write(`${await ada.locator(".copyable pre").textContent()}\n`);
        await inspect(ada, "terminal");
      }
      await ended;
      assert.match(login.out, /Seated as ada/, login.err);
    }
    assert.match(house.cellward("passkey", "ls", "--seat-file", "near.seat"), /laptop +localhost/);
  });

  test("she is shut out once the provider removes her", async () => {
    provider.accounts.delete("u-1");
    await sees(ada, "Your seat has ended");
    assert.throws(() => house.cellward("asks", "--seat-file", "near.seat"), /not seated/);
    await click(button(ada, "Use a passkey"));
    await sees(ada, "That passkey does not seat you now");
  });

  test("someone is invited from the page, takes an authenticator, and joins his account", async () => {
    await owner.goto(`${origin}/#/house/people`);
    await sees(row(owner, "ada"), "lapsed");
    await fill(owner, { Whom: "lin" });
    await click(button(owner, "Invite"));
    const lin = await browser.visit(await owner.locator(".copyable pre").textContent());
    await lin.getByText("Use an authenticator app instead").click();
    await fill(lin, { "The code that it then gives": authenticator(await lin.locator("code").textContent())() });
    await click(button(lin, "Use this authenticator"));
    await seated(lin, "lin");
    await show(lin, "house/people");
    await visitProvider(lin, "u-3", button(lin, /^Join my account/));
    await sees(lin, "You now follow your account");
    await sees(row(lin, "lin"), "in staff");
  });
});
