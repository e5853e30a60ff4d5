import type { Ask } from "../door/types";
import { type List, useList } from "../door/use";
import { brief } from "../parts/words";
import { href } from "../route";

/** The asks with which this person began sessions, on any device, newest first. */
export const useSessions = () => useList<Ask>("asks?my_sessions=true", "asks", "ask note", 15);

export function Sessions({ list, current }: { list: List<Ask>; current: string }) {
  return (
    <nav class="sessions" aria-label="Sessions">
      <a class="button" href={href("chat", "new")}>
        New session
      </a>
      <a class="button" href={href("asks")}>
        All asks
      </a>
      {Boolean(list.data?.length) && <p class="label">Your sessions</p>}
      {list.back && (
        <button type="button" class="small" onClick={list.back}>
          Newer
        </button>
      )}
      {list.data?.map(({ session, text }) => (
        <a key={session} href={href("chat", session)} aria-current={session === current ? "page" : undefined}>
          {brief(text, 80)}
        </a>
      ))}
      {list.next && (
        <button type="button" class="small" onClick={list.next}>
          Older
        </button>
      )}
    </nav>
  );
}
