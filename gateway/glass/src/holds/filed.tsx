import type { ComponentProps } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { post, token } from "../door/call";
import { Do } from "../parts/button";
import { route } from "../route";
import { Store, useStore } from "../store";
import { HoldById } from "./card";

/** The hold that this person has just asked for. It is shown over the view, so that they keep their place and what they typed. */
const filed = new Store("");
route.watch(() => filed.set(""));
token.watch(() => filed.set(""));

/** Posts to a door, and shows the hold that it answers with or names, if there is one. */
export async function askFor<T extends object>(door: string, body: object = {}): Promise<T> {
  const answer = await post<T & { id?: string; hold_id?: string; hold?: { id: string } | null }>(door, body);
  filed.set(answer.hold?.id ?? answer.hold_id ?? answer.id ?? "");
  return answer;
}

/** A button for an act that may hold. */
export function Holding({ door, body, ...rest }: { door: string; body?: object } & Omit<ComponentProps<typeof Do>, "action">) {
  return <Do {...rest} action={() => askFor(door, body)} />;
}

export function Filed() {
  const id = useStore(filed);
  return id ? <Sheet key={id} id={id} /> : null;
}

function Sheet({ id }: { id: string }) {
  const sheet = useRef<HTMLDialogElement>(null);
  const content = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    sheet.current?.showModal();
    content.current?.focus(); // and not its first button
  }, []);
  return (
    <dialog ref={sheet} aria-label="What you asked for" onClose={() => filed.set("")}>
      <div ref={content} class="stack" tabIndex={-1}>
        <HoldById id={id} />
        <button type="button" class="turn" onClick={() => sheet.current?.close()}>
          Close
        </button>
      </div>
    </dialog>
  );
}
