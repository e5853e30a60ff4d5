import { post } from "../door/call";
import type { Ask } from "../door/types";
import { useAction } from "../door/use";
import { Button } from "../parts/button";
import { Icon } from "../parts/icon";
import { Failure } from "../parts/parts";

/** A reply's thumbs. Pressing the one that it has takes that back. */
export function Thumbs({ ask }: { ask: Ask }) {
  const { run, error } = useAction();
  return (
    <span class="thumbs">
      {(["up", "down"] as const).map((thumb) => (
        <Button
          key={thumb}
          look={`bare ${thumb}`}
          label={`Thumbs ${thumb}`}
          pressed={ask.thumb === thumb}
          act={() => run(() => post(`asks/${ask.id}:thumb`, { thumb: ask.thumb === thumb ? "none" : thumb }))}
        >
          <Icon name="thumb" />
        </Button>
      ))}
      <Failure error={error} />
    </span>
  );
}
