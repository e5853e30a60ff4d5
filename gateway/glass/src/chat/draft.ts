import { useEffect, useState } from "preact/hooks";
import { get, query, sleep } from "../door/call";
import type { Ask } from "../door/types";
import { hasEnded } from "../parts/words";

/** Follows the reply that a body is writing. It holds a connection, so only the newest ask at work may use it. */
export function useDraft(id: string, wanted: boolean): string {
  const [draft, setDraft] = useState("");
  useEffect(() => {
    if (!wanted) return;
    const left = new AbortController();
    (async () => {
      for (let seen = 0; !left.signal.aborted; ) {
        const path = query(`asks/${id}`, { wait: "20s", seen_draft: seen });
        const ask = document.hidden ? undefined : await get<Ask>(path, left.signal).catch(() => undefined);
        if (!ask) await sleep(1000);
        else if (hasEnded(ask.status)) return setDraft(ask.reply);
        else {
          seen = new TextEncoder().encode(ask.draft).length;
          setDraft((was) => ask.draft || was); // A draft goes a moment before its reply lands.
        }
      }
    })();
    return () => {
      left.abort();
      setDraft("");
    };
  }, [id, wanted]);
  return draft;
}
