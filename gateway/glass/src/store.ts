import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives any one view, and tells those that show it when it changes. */
export class Store<T> {
  #value: T;
  #watchers = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T) {
    if (value === this.#value) return;
    this.#value = value;
    for (const watcher of [...this.#watchers]) watcher();
  }

  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, show] = useState(store.value);
  useLayoutEffect(() => {
    show(store.value);
    return store.watch(() => show(store.value));
  }, [store]);
  return store.value;
}

const keptStores = new Map<string, Store<string>>();

/** A text that the browser keeps. Where it refuses to, the text lasts as long as the page. */
export function kept(storage: "sessionStorage" | "localStorage", key: string): Store<string> {
  const known = keptStores.get(key);
  if (known) return known;
  const store = new Store("");
  keptStores.set(key, store);
  const ifAllowed = (use: (shelf: Storage) => void) => () => {
    try {
      use(window[storage]);
    } catch {}
  };
  const read = ifAllowed((shelf) => store.set(shelf.getItem(key) ?? ""));
  read();
  store.watch(ifAllowed((shelf) => (store.value ? shelf.setItem(key, store.value) : shelf.removeItem(key))));
  addEventListener("storage", (event) => event.key === key && read());
  return store;
}
