import { carrySeatTo, ownNode } from "./door/carry";
import { contact } from "./door/feed";
import type { Cell } from "./door/types";
import { useAction } from "./door/use";
import { Button } from "./parts/button";
import { useStore } from "./store";

/** Says when the page has lost its cell, and offers the other nodes. */
export function Contact({ cell }: { cell?: Cell }) {
  const state = useStore(contact);
  const { run } = useAction();
  const own = cell && ownNode(cell);
  const others = own ? cell.nodes.filter((node) => node !== own) : [];
  return (
    <div role="status">
      {state !== "live" && (
        <p class="banner line">
          <span>
            <strong>{state === "silent" ? "This node does not answer." : "This node cannot reach a leader."}</strong> What you see may be
            out of date. The page keeps trying, and will catch up.
          </span>
          {others.map(({ name, http }) => (
            <Button key={name} act={() => run(async () => carrySeatTo(http))}>
              Carry on at {name}
            </Button>
          ))}
        </p>
      )}
    </div>
  );
}
