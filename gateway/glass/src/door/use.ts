import { useEffect, useRef, useState } from "preact/hooks";
import { asRefusal, changes, get, query, type Refusal, sleep } from "./call";
import { listen } from "./feed";
import type { Page } from "./types";

/** However many facts come, a door is read no more often than this. A person has 100 requests a second. */
const pace = 300;
const longestRead = 20_000;

export type Read<T> = { data?: T; error?: Refusal };

/**
 * Reads a door, and again after any fact on one of the topics, which are words such as "hold" or refs such as
 * "holds/ID". Not every change is a fact, so it also reads every so many milliseconds. A failure keeps what was read.
 */
export function useDoor<T>(path: string | undefined, topics = "", every = 15_000): Read<T> {
  const [read, setRead] = useState<Read<T> & { path?: string }>({});
  useEffect(() => {
    if (!path) return;
    const left = new AbortController();
    let [stale, reading] = [false, false];
    const refresh = async () => {
      stale = true;
      if (reading) return;
      for (reading = true; stale && !left.signal.aborted; await sleep(pace)) {
        stale = false;
        try {
          const data = await get<T>(path, AbortSignal.any([left.signal, AbortSignal.timeout(longestRead)]));
          if (!left.signal.aborted) setRead({ path, data });
        } catch (thrown) {
          if (left.signal.aborted) return;
          const error = asRefusal(thrown);
          setRead((was) => ({ path, error, data: was.path === path ? was.data : undefined }));
          if (error.passing) await sleep(1000);
          stale ||= error.passing;
        }
      }
      reading = false;
    };
    void refresh();
    const wanted = new Set(topics.split(" "));
    const unlisten = listen((notice, topic) => (wanted.has(topic) || wanted.has(notice.ref) || wanted.has("*")) && refresh());
    const unwatch = changes.watch(refresh);
    const timer = setInterval(refresh, every);
    return () => {
      left.abort();
      unlisten();
      unwatch();
      clearInterval(timer);
    };
  }, [path, topics, every]);
  return read.path === path ? read : {};
}

export type List<Item> = Read<Item[]> & { number: number; first: () => void; back?: () => void; next?: () => void };

/** Reads a list one page at a time, so that it costs the same however long it is. */
export function useList<Item>(path: string | undefined, name: string, topics: string, size = 25): List<Item> {
  const [turned, turn] = useState({ path, tokens: [] as string[] });
  const tokens = turned.path === path ? turned.tokens : [];
  const { data, error } = useDoor<Page<string, Item>>(path && query(path, { page_size: size, page_token: tokens.at(-1) }), topics);
  const next = data?.next_page_token;
  return {
    data: data?.[name],
    error,
    number: tokens.length + 1,
    first: () => turn({ path, tokens: [] }),
    back: tokens.length ? () => turn({ path, tokens: tokens.slice(0, -1) }) : undefined,
    next: next ? () => turn({ path, tokens: [...tokens, next] }) : undefined,
  };
}

/** Runs what a person asked for, one thing at a time, and keeps its failure to show them. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Refusal }>({ busy: false });
  const running = useRef(false);
  const run = async (action: () => Promise<unknown>) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    const error = await action().then(() => undefined, asRefusal);
    running.current = false;
    setState({ busy: false, error });
  };
  return { ...state, run };
}
