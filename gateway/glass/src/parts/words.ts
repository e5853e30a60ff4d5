import type { Int64, Spend } from "../door/types";

export const count = (n: number | Int64) => BigInt(n).toLocaleString("en");
export const some = (n: number | Int64, thing: string) => `${count(n)} ${thing}${String(n) === "1" ? "" : "s"}`;
export const usd = (n: number) => `$${n.toFixed(n > 0 && n < 0.1 ? 4 : 2)}`;
export const figure = (n: number) => n.toLocaleString("en", { maximumSignificantDigits: Math.abs(n) < 1000 ? 4 : 7 });
export const brief = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);
export const capital = (words: string) => words.replace(/^./, (first) => first.toUpperCase());
export const sentence = (words: string) => capital(words) + (/[.?!]$/.test(words) ? "" : ".");

export const spent = (spend: Spend | null) =>
  spend ? `${usd(spend.usd)} · ${count(spend.tokens_in)} tokens in, ${count(spend.tokens_out)} out` : "nothing";

export const hasEnded = (status: string) => ["replied", "refused", "cancelled", "failed"].includes(status);

/** The words of an ask, for a list. Those of a world's turn are JSON, which is for its player. */
export const gist = (text: string, parent: string) => (parent && text.startsWith('{"task":"It is your turn') ? "A turn in a world" : text);
