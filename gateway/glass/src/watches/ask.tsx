import type { ComponentChildren } from "preact";
import { post } from "../door/call";
import { useAction } from "../door/use";
import { Failure } from "../parts/parts";
import { go } from "../route";

/** Posts to a door, and goes to the hold that it answers with or names, if there is one. */
export async function askFor(door: string, body: object = {}): Promise<void> {
  const answer = await post<{ id?: string; hold_id?: string; hold?: { id: string } | null }>(door, body);
  const hold = answer.hold?.id ?? answer.hold_id ?? answer.id;
  if (hold) go("holds", hold);
}

/** A button for an act that may hold. */
export function Holding({ door, body, label, children }: { door: string; body?: object; label?: string; children: ComponentChildren }) {
  const { run, busy, error } = useAction();
  return (
    <>
      <button type="button" class="small" aria-label={label} aria-disabled={busy} onClick={() => run(() => askFor(door, body))}>
        {children}
      </button>
      <Failure error={error} />
    </>
  );
}
