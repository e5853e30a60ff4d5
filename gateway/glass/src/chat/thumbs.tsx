import { post } from "../door/call";
import type { Ask } from "../door/types";
import { useAction } from "../door/use";
import { Icon } from "../parts/icon";
import { Failure } from "../parts/parts";

/** A reply's thumbs. Pressing the one that it has takes that back. */
export function Thumbs({ ask }: { ask: Ask }) {
  const { run, error } = useAction();
  return (
    <span class="thumbs">
      {(["up", "down"] as const).map((thumb) => (
        <button
          key={thumb}
          type="button"
          class={`bare ${thumb}`}
          aria-label={`Thumbs ${thumb}`}
          title={`Thumbs ${thumb}`}
          aria-pressed={ask.thumb === thumb}
          onClick={() => run(() => post(`asks/${ask.id}:thumb`, { thumb: ask.thumb === thumb ? "none" : thumb }))}
        >
          <Icon name="thumb" />
        </button>
      ))}
      <Failure error={error} />
    </span>
  );
}
