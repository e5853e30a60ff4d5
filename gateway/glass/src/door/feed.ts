import { Store } from "../store";
import { asRefusal, changed, knock, sleep } from "./call";
import type { Notice } from "./types";

/** "silent" is a node that does not answer, and "leaderless" one that answers and has no quorum. */
export const contact = new Store<"live" | "silent" | "leaderless">("live");

/** What the feed has told this page: counts by topic, and the latest notices, newest last. */
export const heard = { topics: new Map<string, number>(), latest: [] as Notice[] };

const latestKept = 8;
const grace = 1500; // A shorter gap is an election, which nobody needs telling of.
const longestQuiet = 35_000; // The feed has a keep-alive every 15 s.

const listeners = new Set<(notice: Notice, topic: string) => void>();

export function listen(listener: (notice: Notice, topic: string) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function hear(notice: Notice) {
  const topic = notice.kind.split(".")[0] ?? "";
  heard.topics.set(topic, (heard.topics.get(topic) ?? 0) + 1);
  if (heard.latest.push(notice) > latestKept) heard.latest.shift();
  for (const listener of listeners) listener(notice, topic);
}

async function* lines(body: ReadableStream<Uint8Array>, alive: () => void) {
  const [reader, decoder] = [body.getReader(), new TextDecoder()];
  for (let rest = "", part = await reader.read(); !part.done; part = await reader.read()) {
    alive();
    const whole = (rest + decoder.decode(part.value, { stream: true })).split("\n");
    rest = whole.pop() ?? "";
    yield whole;
  }
}

/** Reads the feed until it is stopped. A feed has no clean end, so each is followed by another from the last notice. */
async function follow(stopped: AbortSignal) {
  let last = "";
  for (let lostAt = Date.now(); !stopped.aborted; await sleep(Date.now() - lostAt < 10_000 ? 400 : 2000)) {
    const quiet = new AbortController();
    let watchdog = 0;
    const alive = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => quiet.abort(), longestQuiet);
    };
    alive();
    let opened = false;
    try {
      // EventSource cannot send a seat.
      const { body } = await knock("feed", { signal: AbortSignal.any([stopped, quiet.signal]) }, last ? { "Last-Event-ID": last } : {});
      opened = true;
      contact.set("live");
      changed();
      for await (const batch of lines(body ?? new ReadableStream(), alive)) {
        for (const line of batch) {
          if (line.startsWith("data:")) {
            const notice: Notice = JSON.parse(line.slice("data:".length));
            last = notice.seq;
            hear(notice);
          } else if (!last && line.startsWith(":")) {
            last = /\d+/.exec(line)?.[0] ?? ""; // The first comment says where the feed starts.
          }
        }
      }
    } catch (error) {
      const { status, passing } = asRefusal(error);
      if (!passing) last = "";
      if (!opened && !stopped.aborted && status !== 429 && Date.now() - lostAt > grace)
        contact.set(status === 503 ? "leaderless" : "silent");
    }
    clearTimeout(watchdog);
    if (opened) lostAt = Date.now();
  }
}

/**
 * Follows the feed while the tab is in view, and returns a function that stops. A browser has six
 * connections to a door for all its tabs, so a hidden tab gives its own up, and reads afresh on its return.
 */
export function followFeed(): () => void {
  let reading = new AbortController();
  const look = () => {
    reading.abort();
    reading = new AbortController();
    if (!document.hidden) void follow(reading.signal);
  };
  look();
  document.addEventListener("visibilitychange", look);
  return () => {
    document.removeEventListener("visibilitychange", look);
    reading.abort();
  };
}
