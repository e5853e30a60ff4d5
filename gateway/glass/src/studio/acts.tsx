import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Hold } from "../door/types";
import { useAction } from "../door/use";
import { HoldById } from "../holds/card";
import { Failure } from "../parts/parts";

/** Asks for acts that hold, and shows the latest one's hold, or its refusal, in one place. */
export function useHeldActs() {
  const { run, busy, error } = useAction();
  const [id, setID] = useState("");
  const ask = (door: string, body?: object) => run(async () => setID((await post<Hold>(door, body)).id));
  const button = (door: string, words: ComponentChildren, body?: object, style = "small") => (
    <button type="button" class={style} aria-disabled={busy} onClick={() => ask(door, body)}>
      {words}
    </button>
  );
  const shown = (
    <>
      <Failure error={error} />
      {id && <HoldById key={id} id={id} place="studio" takesFocus />}
    </>
  );
  return { ask, button, shown };
}
