import { useEffect, useState } from "preact/hooks";
import { get } from "../door/call";
import type { Ask } from "../door/types";
import { useHere } from "../here";
import { brief } from "../parts/words";
import { href } from "../route";
import { kept, type Store, useStore } from "../store";

const mostKept = 15;
const stores = new Map<string, Store<string>>();

/** The sessions that this person began in this browser, newest first. Only their ids are kept here. */
export function useSessions() {
  const { cell, seat } = useHere();
  const key = `cellward.sessions ${cell.did} ${seat.person}`;
  const store = stores.get(key) ?? kept("localStorage", key);
  stores.set(key, store);
  const ids = useStore(store).split(" ").filter(Boolean);
  return { ids, began: (id: string) => store.set([id, ...ids].slice(0, mostKept).join(" ")) };
}

/** A session has the id of its first ask, whose words name it. */
function Session({ id, current }: { id: string; current: boolean }) {
  const [title, setTitle] = useState("…");
  useEffect(() => {
    get<Ask>(`asks/${id}`).then(
      (ask) => setTitle(brief(ask.text, 80)),
      () => setTitle("An earlier session"),
    );
  }, [id]);
  return (
    <a href={href("chat", id)} aria-current={current ? "page" : undefined}>
      {title}
    </a>
  );
}

export function Sessions({ current }: { current: string }) {
  const { ids } = useSessions();
  return (
    <nav class="sessions" aria-label="Sessions">
      <a class="button" href={href("chat", "new")}>
        New session
      </a>
      <a class="button" href={href("asks")}>
        All asks
      </a>
      {ids.length > 0 && <p class="label">Your sessions</p>}
      {ids.map((id) => (
        <Session key={id} id={id} current={id === current} />
      ))}
    </nav>
  );
}
