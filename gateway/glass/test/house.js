// Real cells for the page to be tried against: `cellward up`, with a scripted model and an MCP server.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHmac, randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const clerkAndBank = (url) => `
levels:
  - {scope: f:ops, mode: prod}
minds:
  - {name: local, url: ${url}/v1, model: scripted, usd_per_mtok_in: 3, usd_per_mtok_out: 15}
mcp_servers:
  - {name: bank, url: ${url}/mcp}
crew:
  - {name: clerk, prompt: You pay invoices., tools: [bank/pay], usd_per_day: 5}
`;

export const oneNode = ["--cells", "one", "--nodes", "1"];

/** Returns what check gives, once that is truthy. */
export async function eventually(what, check) {
  for (const began = Date.now(); Date.now() - began < 30_000; await sleep(100)) {
    const result = await Promise.resolve()
      .then(check)
      .catch(() => false);
    if (result) return result;
  }
  assert.fail(`it never came about that ${what}`);
}

/** Returns a function that gives an authenticator's next unspent code, as RFC 6238 has it. */
export function authenticator(base32) {
  const bits = [...base32].map((letter) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter).toString(2).padStart(5, "0")).join("");
  const key = Buffer.from(bits.match(/.{8}/g).map((byte) => Number.parseInt(byte, 2)));
  let step = 0;
  return () => {
    step = Math.max(step + 1, Math.floor(Date.now() / 30_000));
    const counter = Buffer.alloc(8);
    counter.writeBigUInt64BE(BigInt(step));
    const sum = createHmac("sha1", key).update(counter).digest();
    return String((sum.readUInt32BE(sum[19] & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
  };
}

function build(dir, name, path) {
  execFileSync("go", ["build", "-o", join(dir, name), path], { cwd: new URL("../../..", import.meta.url), stdio: "inherit" });
  return join(dir, name);
}

/** Two cells of three nodes, unless flags of `up` say otherwise. manifest is given the URL of the stand-ins. */
export async function openHouse({ flags = [], manifest = clerkAndBank } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "glass-"));
  const binary = process.env.CELLWARD_BIN ?? build(dir, "cellward", "./cmd/cellward");
  const where = { cwd: dir, env: { ...process.env, XDG_CONFIG_HOME: join(dir, "config") } };
  const children = [];
  const start = (program, args) => {
    const child = spawn(program, args, where);
    const said = { out: "", err: "", child };
    child.stdout.on("data", (text) => {
      said.out += text;
    });
    child.stderr.on("data", (text) => {
      said.err += text;
    });
    children.push(child);
    return said;
  };
  const stopAll = () => children.filter((child) => child.kill());
  process.on("exit", stopAll);

  const standIns = start(build(dir, "standins", "./conformance/standins"), []);
  const outside = await eventually("the stand-ins listen", () => standIns.out.trim());
  if (manifest) writeFileSync(join(dir, "manifest.yaml"), manifest(outside));
  const given = manifest ? [...flags, "--manifest", "manifest.yaml"] : flags;
  let cells;
  while (!cells) {
    const up = start(binary, ["up", "--json", ...given, "--port", String(randomInt(20_000, 30_000))]);
    ({ cells } = await eventually("the cells are up", () => (up.child.exitCode === null ? JSON.parse(up.out) : {})));
    if (!cells) assert.match(up.err, /is in use/);
  }

  const [one] = cells;
  const house = {
    dir,
    binary,
    nodes: one.nodes,
    outside,
    firstLink: one.page,
    cellward: (...args) => execFileSync(binary, args, { ...where, encoding: "utf8", stdio: "pipe" }).trim(),
    start,
    /** Asks a door, by default as the owner. */
    async door(path, body, node = one.nodes[0], seat = readFileSync(join(dir, ".cellward/one/owner.seat"), "utf8").trim()) {
      const init = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers: { Authorization: `Bearer ${seat}` } };
      const response = await fetch(`${node.url}/v1/${path}`, init);
      assert.equal(response.status, 200, await response.clone().text());
      return response.json();
    },
    link: async (node = one.nodes[0]) => `${node.url}/#link=${(await house.door("links", {})).code}`,
    /** Enrols a person, and returns their next code, and a way to a door as them. */
    async enrol(name, scope) {
      const code = authenticator(new URL((await house.door("people", { name, scope })).otpauth_uri).searchParams.get("secret"));
      const { token } = await house.door("seats", { person: name, code: code() });
      const door = (path, body) => house.door(path, body, one.nodes[0], token);
      return { code, token, door, link: async () => `${one.nodes[0].url}/#link=${(await door("links", {})).code}` };
    },
    /** Files an ask, and returns it once it has ended or is held. */
    ask: (text, door = house.door) => door("asks", { text, wait: "20s" }),
    bankCalls: async () => (await (await fetch(`${outside}/calls`)).json()).map((call) => call.Arguments),
    finishReply: () => fetch(`${outside}/finish`, { method: "POST" }),
    /** Kills a node, and returns a function that starts it again. */
    kill(node) {
      const [program, ...args] = readFileSync(`/proc/${node.pid}/cmdline`, "utf8").split("\0").slice(0, -1);
      process.kill(node.pid, "SIGKILL");
      return async () => {
        node.pid = start(program, args).child.pid;
        await eventually(`${node.name} is back`, async () => (await fetch(`${node.url}/readyz`)).ok);
      };
    },
    async close() {
      await Promise.all(stopAll().map((child) => once(child, "exit")));
      rmSync(dir, { recursive: true });
    },
  };
  return house;
}
