import type { Call, LimitUse } from "../door/types";
import { Status, When } from "../parts/parts";
import { brief, some } from "../parts/words";
import { href } from "../route";
import { Exact } from "./exact";

/** A decimal with its thousands marked, and every digit kept. */
const amount = (decimal: string) => decimal.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString("en"));

/** What a Yes would leave under each limit. */
export function Limits({ uses }: { uses: LimitUse[] }) {
  if (!uses.length) return null;
  return (
    <ul class="limits" aria-label="Limits">
      {uses.map(({ policy, words, at_most, used, left }) => {
        const passed = left.startsWith("-");
        const share = (n: number) => `${Math.min(100, (100 * n) / (Number(at_most) || 1))}%`;
        return (
          <li key={policy} class={passed ? "passed" : ""}>
            <span>
              <strong>{policy}</strong>:{" "}
              {passed ? `this passes ${amount(at_most)} by ${amount(left.slice(1))}` : `this leaves ${amount(left)} of ${amount(at_most)}`}
            </span>
            <svg aria-hidden="true">
              <rect class="after" width={share(Number(at_most) - Number(left))} height="100%" />
              <rect width={share(Number(used))} height="100%" />
            </svg>
            <span class="about">
              {amount(used)} so far: {words.replaceAll("`", "")}
            </span>
          </li>
        );
      })}
    </ul>
  );
}

export function Similar({ calls }: { calls: Call[] }) {
  if (!calls.length) return null;
  return (
    <details>
      <summary>{some(calls.length, "similar call")}</summary>
      <ul class="touches">
        {calls.map(({ id, ask_id, hold_id, at, outcome, arguments: text }) => (
          <li key={id}>
            <a href={hold_id ? href("holds", hold_id) : href("ask", ask_id)}>
              <When at={at} />
            </a>{" "}
            <Status of={outcome} />{" "}
            <code>
              <Exact text={brief(text, 160)} />
            </code>
          </li>
        ))}
      </ul>
    </details>
  );
}
