import { useEffect, useRef, useState } from "preact/hooks";
import { Store } from "../store";
import { asRefusal, changes, get, query, Refusal, sleep } from "./call";
import { listen } from "./feed";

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

export type Page<Name extends string, Item> = Record<Name, Item[]> & { next_page_token: string };
export type List<Item> = Read<Item[]> & { number: number; first: () => void; back?: () => void; next?: () => void };

/** The tokens of the pages that a person has turned. They are kept with the tab's history, so a reload keeps the page. */
export function useTurned(path = ""): [string[], (tokens: string[]) => void] {
  const stored = (): string[] => history.state?.[path] ?? [];
  const [turned, setTurned] = useState({ path, tokens: stored() });
  const turn = (tokens: string[]) => {
    history.replaceState({ ...history.state, [path]: tokens }, "");
    setTurned({ path, tokens });
  };
  return [turned.path === path ? turned.tokens : stored(), turn];
}

/** Reads a list one page at a time, so that it costs the same however long it is. A page that empties gives way to the last. */
export function useList<Item>(path: string | undefined, name: string, topics: string, size = 25): List<Item> {
  const sized = path && query(path, { page_size: size });
  const [tokens, turn] = useTurned(sized);
  const { data, error } = useDoor<Page<string, Item>>(sized && query(sized, { page_token: tokens.at(-1) }), topics);
  const next = data?.next_page_token;
  const back = tokens.length ? () => turn(tokens.slice(0, -1)) : undefined;
  const emptied = back && data?.[name]?.length === 0 && !next;
  useEffect(() => {
    if (emptied) back();
  }, [emptied, data]);
  return {
    data: emptied ? undefined : data?.[name],
    error,
    number: tokens.length + 1,
    first: () => turn([]),
    back,
    next: next ? () => turn([...tokens, next]) : undefined,
  };
}

/** All of a list that the cell keeps short. */
export const useAll = <Item>(name: string | undefined, topics: string) => useList<Item>(name, name ?? "", topics, 1000).data;

/** Longer than the gap in a double click. */
const coolingTime = 500;

/** Set just after an act begins. Whatever has come under the pointer by its second click must not act too. */
export const cooling = new Store(false);
let coolingTimer = 0;

/** Runs what a person asked for, one thing at a time, and keeps its failure to show them. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Refusal }>({ busy: false });
  const running = useRef(false);
  const run = async (action: () => Promise<unknown>) => {
    if (running.current) return;
    running.current = true;
    cooling.set(true);
    clearTimeout(coolingTimer);
    coolingTimer = setTimeout(() => cooling.set(false), coolingTime);
    setState({ busy: true });
    let error: Refusal | undefined;
    try {
      await action();
    } catch (thrown) {
      error = thrown instanceof Refusal ? thrown : new Refusal(400, (thrown as Error).message);
    }
    running.current = false;
    setState({ busy: false, error });
  };
  return { ...state, run };
}
