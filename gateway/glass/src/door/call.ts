import { kept, Store } from "../store";

/** The seat's token. This browser's tabs share it, and it reaches a door only in the Authorization header. */
export const token = kept("localStorage", "cellward.seat");

/** Why the person has to take a seat, when that is news to them. */
export const unseated = new Store("");

/** Rises when something may have changed that the feed has not told of. */
export const changes = new Store(0);
export const changed = () => changes.set(changes.value + 1);

/** How long a change is tried for: enough for an election, or a node's restart. */
const patience = 15_000;

/** What a door said, in its own words. The status is 0 if it said nothing. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    words: string,
  ) {
    super(words);
  }

  /** The same request may well succeed in a moment. */
  get passing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

const silence = () => new Refusal(0, "this node does not answer");
export const asRefusal = (error: unknown) => (error instanceof Refusal ? error : silence());
export const sleep = (ms: number) => new Promise<undefined>((wake) => setTimeout(wake, ms));
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Returns a path with those of the parameters that are set. */
export function query(path: string, parameters: Record<string, string | number | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** Makes one request of a door under /v1/, and throws a Refusal unless it succeeds. */
export async function knock(path: string, init: RequestInit = {}, headers: Record<string, string> = {}): Promise<Response> {
  const seat = token.value;
  const response = await fetch(`v1/${path}`, { ...init, headers: seat ? { ...headers, Authorization: `Bearer ${seat}` } : headers }).catch(
    () => {
      throw silence();
    },
  );
  if (response.ok) return response;
  if (response.status === 401 && seat === token.value) {
    unseated.set("Your seat has ended. Take a new one.");
    token.set("");
  }
  const body = await response.json().catch(() => ({}));
  throw new Refusal(response.status, body.error ?? `the door answered ${response.status}`);
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await knock(path, { signal })).json();
}

/** Asks a question at a door that takes a POST, and changes nothing. */
export async function inquire<T>(path: string, body: object, signal?: AbortSignal): Promise<T> {
  return (await knock(path, { method: "POST", body: JSON.stringify(body), signal })).json();
}

/** Sends a change until it is answered. Every try has the same key, so it takes effect once. */
export async function post<T>(path: string, body: object = {}, key = newKey()): Promise<T> {
  for (const began = Date.now(); ; await sleep(500)) {
    try {
      const init = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(patience) };
      const answer = await (await knock(path, init, { "Idempotency-Key": key })).json();
      changed();
      return answer;
    } catch (error) {
      if (!asRefusal(error).passing || Date.now() - began > patience) throw asRefusal(error);
    }
  }
}
