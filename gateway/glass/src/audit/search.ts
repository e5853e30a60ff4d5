import { useEffect, useState } from "preact/hooks";
import { asRefusal, get, query, sleep } from "../door/call";
import { type List, type Page, type Read, useTurned } from "../door/use";

/** One answer of a search. The cell looks for a short time at each, so it may be short and still have a next. */
async function lookOn<Item>(path: string, name: string, size: number, token: string, signal?: AbortSignal) {
  for (let tries = 1; ; tries++) {
    try {
      const page = await get<Page<string, Item>>(query(path, { page_size: size, page_token: token }), signal);
      return { items: page[name] ?? [], token: page.next_page_token };
    } catch (thrown) {
      if (!asRefusal(thrown).passing || signal?.aborted || tries === 10) throw asRefusal(thrown);
      await sleep(1000);
    }
  }
}

export async function findAll<Item>(path: string, name: string, most: number): Promise<Item[]> {
  const all: Item[] = [];
  let token = "";
  do {
    const found = await lookOn<Item>(path, name, 1000, token);
    all.push(...found.items);
    token = found.token;
    if (all.length > most) throw new Error(`more than ${most.toLocaleString("en")} match; narrow the search, or use cellward calls --csv`);
  } while (token);
  return all;
}

const pageSize = 25;

/** A page of a search, drawn as it is found. It is read once, so that it does not move under its reader. */
export function useSearch<Item>(path: string, name: string): List<Item> & { looking: boolean } {
  const [tokens, turn] = useTurned(path);
  const from = tokens.at(-1) ?? "";
  const [read, setRead] = useState<Read<Item[]> & { of?: string; token?: string }>({});
  useEffect(() => {
    const left = new AbortController();
    const of = path + from;
    const look = async () => {
      let [data, token] = [[] as Item[], from];
      do {
        const found = await lookOn<Item>(path, name, pageSize - data.length, token, left.signal);
        [data, token] = [[...data, ...found.items], found.token];
        setRead({ of, data, token });
      } while (token && data.length < pageSize);
    };
    look().catch((error) => left.signal.aborted || setRead({ of, error }));
    return () => left.abort();
  }, [path, from]);
  const { data, error, token } = read.of === path + from ? read : ({} as typeof read);
  const looking = Boolean(token && data && data.length < pageSize);
  return {
    data,
    error,
    looking,
    number: tokens.length + 1,
    first: () => turn([]),
    back: tokens.length ? () => turn(tokens.slice(0, -1)) : undefined,
    next: token && !looking ? () => turn([...tokens, token]) : undefined,
  };
}
