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

/** A text that the browser keeps. Where it refuses to, the text lasts as long as the page. */
export function kept(storage: "sessionStorage" | "localStorage", key: string): Store<string> {
  const store = new Store("");
  try {
    const shelf = window[storage];
    store.set(shelf.getItem(key) ?? "");
    store.watch(() => (store.value ? shelf.setItem(key, store.value) : shelf.removeItem(key)));
    addEventListener("storage", (event) => event.key === key && store.set(shelf.getItem(key) ?? ""));
  } catch {}
  return store;
}
