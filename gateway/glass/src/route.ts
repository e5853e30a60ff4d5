import { Store } from "./store";

const read = () => location.hash.replace(/^#\/?/, "");

/** Where the person is: "holds", or "chat/SESSION". */
export const route = new Store(read());
let before = "";
addEventListener("hashchange", () => {
  before = route.value;
  route.set(read());
});

export const href = (view: string, id = "") => `#/${view}${id && `/${encodeURIComponent(id)}`}`;

export function go(view: string, id = "") {
  location.hash = href(view, id);
}

export function parseRoute(path: string): { view: string; id: string } {
  const [view, id = ""] = path.split("/");
  try {
    return { view: view || "chat", id: decodeURIComponent(id) };
  } catch {
    return { view: view || "chat", id };
  }
}

/** Takes a one-time link's code out of the address bar and the tab's history, and returns it. The tab goes on to where it was bound. */
export function takeLinkCode(): string | undefined {
  const code = /^link=(\w*)/.exec(route.value)?.[1];
  if (code !== undefined) {
    history.replaceState(null, "", `#/${before.startsWith("link=") ? "" : before}`);
    route.set(read());
  }
  return code;
}
