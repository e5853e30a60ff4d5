import type { Ask, Spend } from "../door/types";

type Int64 = string;

export const count = (n: number | Int64) => BigInt(n).toLocaleString("en");
export const some = (n: number | Int64, thing: string) => `${count(n)} ${thing}${String(n) === "1" ? "" : "s"}`;
export const usd = (n: number) => `$${n.toFixed(n > 0 && n < 0.1 ? 4 : 2)}`;
export const figure = (n: number) => n.toLocaleString("en", { maximumSignificantDigits: Math.abs(n) < 1000 ? 4 : 7 });
export const brief = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);
export const capital = (words: string) => words.replace(/^./, (first) => first.toUpperCase());
export const series = (names: string[]) => new Intl.ListFormat("en-GB").format(names);

/** Words as a sentence. A key or a path that leads them keeps its spelling. */
export const sentence = (words: string) => (/^[a-z’']+,?( |$)/.test(words) ? capital(words) : words) + (/[.?!]”?$/.test(words) ? "" : ".");

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export const spent = (spend: Spend | null) =>
  spend ? `${usd(spend.usd)} · ${count(spend.tokens_in)} tokens in, ${count(spend.tokens_out)} out` : "nothing";

/** What an ask's models cost, here and, by its own word, in a peer. */
export const costOf = ({ spend, peer_spend }: Ask) =>
  [spend && spent(spend), peer_spend && `the peer says that it paid ${spent(peer_spend)}`].filter(Boolean).join(" · ");

export const hasEnded = (status: string) => ["replied", "refused", "cancelled", "failed"].includes(status);

/** The words of an ask, for a list. Those of a world's turn are JSON, which is for its player. */
export const gist = (text: string, parent: string) => (parent && text.startsWith('{"task":"It is your turn') ? "A turn in a world" : text);
