// Carrying a seat to another node. A page may call only the node that served it, so it opens a tab at the other,
// and hands that the seat in a message that only the other's origin can read.
import { route } from "../route";
import { sleep, token } from "./call";
import type { Cell } from "./types";

const mark = "carried/";
const ready = "cellward: ready for a seat";

const portOf = (host: string) => new URL(`${location.protocol}//${host}`).port;
export const isLoopback = (host: string) => /^(localhost|127\.0\.0\.1|\[::1\])(:|$)/.test(host);

const nodeAt = (cell: Cell, host: string) =>
  cell.nodes.find(({ http }) => http === host || (isLoopback(http) && isLoopback(host) && portOf(http) === portOf(host)));

/** The node that served the page. Through a proxy there is none, and the nodes' addresses may be others' from here. */
export const ownNode = (cell: Cell) => nodeAt(cell, location.host);

export function carrySeatTo(host: string) {
  const { origin } = new URL(`${location.protocol}//${host}`);
  const tab = open(`${origin}/#/${mark}${route.value}`);
  addEventListener("message", (event) => {
    if (tab && event.source === tab && event.data === ready) tab.postMessage({ seat: token.value }, origin);
  });
}

/** The cell, if it knows a token. It may be electing a leader. */
async function cellOf(seat: string): Promise<Cell | undefined> {
  for (let tries = 0; tries < 20; tries++) {
    const response = await fetch("v1/cell", { headers: { Authorization: `Bearer ${seat}` } }).catch(() => undefined);
    if (response && response.status < 429) return response.ok ? response.json() : undefined;
    await sleep(500);
  }
}

/** If this tab was opened to carry on, takes the seat of the one that opened it, provided that a node served that too. */
export async function receiveSeat() {
  if (!route.value.startsWith(mark)) return;
  const view = route.value.slice(mark.length);
  history.replaceState(null, "", `#/${view}`);
  route.set(view);
  if (!opener) return;
  const given = new Promise<MessageEvent>((take) => addEventListener("message", (event) => event.source === opener && take(event)));
  opener.postMessage(ready, "*");
  const message = await Promise.race([given, sleep(5000)]);
  const seat: unknown = message?.data?.seat;
  if (!message || typeof seat !== "string" || !message.origin.startsWith(`${location.protocol}//`)) return;
  const cell = await cellOf(seat);
  if (cell && nodeAt(cell, new URL(message.origin).host)) token.set(seat);
}
