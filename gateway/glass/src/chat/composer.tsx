import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { asRefusal, inquire } from "../door/call";
import type { Body, ReadAskResponse as Reading } from "../door/types";
import type { Read } from "../door/use";
import { useHere, useUnsent } from "../here";
import { sentence } from "../parts/words";
import { completions } from "./address";

const meanings: Record<string, string> = {
  thought: "One answer, now",
  objective: "An outcome that the crew owns until it is done",
  intention: "A standing purpose, until you rest it",
};
const kinds = Object.keys(meanings);

/** How the cell would read some text, once the person pauses. */
function useReading(text: string, kind: string): Read<Reading> {
  const [read, setRead] = useState<Read<Reading>>({});
  useEffect(() => {
    if (!text.trim()) return setRead({});
    const typedOn = new AbortController();
    const pause = setTimeout(async () => {
      try {
        setRead({ data: await inquire("asks:read", { text, kind }, typedOn.signal) });
      } catch (error) {
        if (!typedOn.signal.aborted) setRead({ error: asRefusal(error) });
      }
    }, 120);
    return () => {
      clearTimeout(pause);
      typedOn.abort();
    };
  }, [text, kind]);
  return read;
}

type Props = { bodies: Body[]; busy: boolean; send: (text: string, kind: string, sent: () => void) => void };

export function Composer({ bodies, busy, send }: Props) {
  const { cell } = useHere();
  const [text, unsent] = useUnsent("chat");
  const [flipped, flip] = useState("");
  const [picked, pick] = useState(-1);
  const [dismissed, dismiss] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const { data: reading, error } = useReading(text, flipped);
  const kind = flipped || reading?.kind || "thought";
  const active = bodies.filter((body) => body.rung === "active").map((body) => body.name);
  const offered = dismissed
    ? []
    : completions(
        text,
        active,
        cell.peers.map((peer) => peer.name),
      );

  useLayoutEffect(() => {
    if (matchMedia("(pointer: fine)").matches) box.current?.focus(); // On a phone this would raise the keyboard.
  }, []);

  const write = (next: string) => {
    unsent.set(next);
    pick(-1);
    dismiss(false);
    if (!next) flip("");
    box.current?.focus();
  };
  const submit = (event: Event) => {
    event.preventDefault();
    const asked = unsent.value;
    if (asked.trim()) send(asked, flipped, () => unsent.value.startsWith(asked) && write(unsent.value.slice(asked.length)));
  };
  const press = (event: KeyboardEvent) => {
    if (event.isComposing || event.shiftKey) return;
    const completes = event.key === "Tab" || (event.key === "Enter" && picked >= 0);
    if (offered.length && completes) write(`${offered[Math.max(picked, 0)]}, `);
    else if (offered.length && event.key === "ArrowDown") pick((picked + 1) % offered.length);
    else if (offered.length && event.key === "ArrowUp") pick((picked <= 0 ? offered.length : picked) - 1);
    else if (event.key === "Escape") dismiss(true);
    else if (event.key === "Enter") submit(event);
    else return;
    event.preventDefault();
  };

  const refusal = error && !error.passing ? error.message : reading?.refusal;
  const misread = refusal && !offered.length ? sentence(refusal) : "";
  const meaning = `${meanings[kind]}${reading?.target && !flipped ? ` · for ${reading.target}` : ""}`;
  return (
    <form class="composer" onSubmit={submit}>
      <div class="offers" id="offers" role="listbox" aria-label="Addresses" hidden={!offered.length}>
        {offered.map((address, i) => (
          <button
            key={address}
            type="button"
            id={`offer-${i}`}
            role="option"
            tabIndex={-1}
            aria-selected={i === picked}
            onClick={() => write(`${address}, `)}
          >
            {address}
          </button>
        ))}
      </div>
      <textarea
        ref={box}
        rows={1}
        value={text}
        aria-label="Ask"
        placeholder="Ask, or type @ to choose who answers"
        enterkeyhint="send"
        aria-autocomplete="list"
        aria-controls="offers"
        aria-activedescendant={offered[picked] && `offer-${picked}`}
        onInput={(event) => write(event.currentTarget.value)}
        onKeyDown={press}
      />
      <div class="under">
        <button
          type="button"
          class={`chip ${kind}`}
          title="Click to change the kind"
          aria-label={`Kind: ${kind}. Change it`}
          onClick={() => flip(kinds[(kinds.indexOf(kind) + 1) % kinds.length] ?? "")}
        >
          {kind}
        </button>
        <span class={misread ? "hint misread" : "hint quiet"}>{misread || (reading?.note ? sentence(reading.note) : meaning)}</span>
        <button type="submit" class={busy || !text.trim() ? "primary off" : "primary"} aria-disabled={busy || !text.trim()}>
          {busy ? "Sending…" : "Send"}
        </button>
      </div>
    </form>
  );
}
