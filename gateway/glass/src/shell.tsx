import type { ComponentType } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Terminal } from "./access/terminal";
import { Analyzer } from "./analyzer";
import { Audit } from "./audit/audit";
import { Asks } from "./chat/asks";
import { Chat } from "./chat/chat";
import { AskView } from "./chat/timeline";
import { Consent } from "./consent";
import { Contact } from "./contact";
import { post, token } from "./door/call";
import { followFeed } from "./door/feed";
import type { Cell, Seat } from "./door/types";
import { useDoor } from "./door/use";
import { HereContext } from "./here";
import { Filed } from "./holds/filed";
import { Inbox, useHoldCount } from "./holds/holds";
import { CellMap } from "./map/map";
import { Button } from "./parts/button";
import { Icon, type IconName } from "./parts/icon";
import { lazy } from "./parts/lazy";
import { Waiting } from "./parts/parts";
import { href, parseRoute, route } from "./route";
import { useStore } from "./store";
import { flipTheme } from "./theme";
import { useRedCount } from "./watches/count";

type View = { name: IconName; label: string; Draw: ComponentType<{ id: string }> };

const chat: View = { name: "chat", label: "Chat", Draw: Chat };
const views: View[] = [
  { name: "holds", label: "Inbox", Draw: Inbox },
  chat,
  { name: "audit", label: "Audit", Draw: Audit },
  { name: "house", label: "House", Draw: lazy(async () => (await import("./house/house")).House) },
  { name: "analyzer", label: "Analyzer", Draw: Analyzer },
  { name: "watches", label: "Watches", Draw: lazy(async () => (await import("./watches/watches")).Watches) },
  { name: "map", label: "Map", Draw: CellMap }, // It is wanted most when the node is down.
  { name: "studio", label: "Studio", Draw: lazy(async () => (await import("./studio/studio")).Studio) },
  { name: "worlds", label: "Worlds", Draw: lazy(async () => (await import("./worlds/worlds")).Worlds) },
];

/** A phone's menu has room for so many, and the rest are behind More. */
const alwaysListed = 4;

/** The views that a link leads to, and the menu does not. */
const unlisted = new Map<string, View["Draw"]>([
  ["asks", Asks],
  ["ask", AskView],
  ["consent", Consent],
  ["terminal", Terminal],
]);

/** All that surrounds a view, once a person is seated. */
export function Shell() {
  useEffect(followFeed, []);
  const { view, id } = parseRoute(useStore(route));
  const { data: seat, error: noSeat } = useDoor<Seat>("seat", "", 60_000);
  const { data: cell, error: noCell } = useDoor<Cell>("cell", "node peer cell", view === "map" ? 1000 : 15_000);
  const count = useHoldCount();
  const waiting = count === "0" ? "" : count;
  const current = views.find(({ name }) => name === view) ?? chat;
  const Draw = unlisted.get(view) ?? current.Draw;
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${current.label} · ${cell?.name ?? "Cellward"}`;
  }, [waiting, current, cell?.name]);

  useEffect(() => {
    main.current?.scrollTo(0, 0);
  }, [view, id]);

  // Someone who comes with no address in mind is shown what waits for them.
  useEffect(() => {
    if (waiting && !route.value) location.replace(href("holds"));
  }, [count === undefined]);

  const leave = () => {
    if (seat) post(`seats/${seat.id}:revoke`).catch(() => {}); // It is forgotten here even if the cell cannot be told.
    token.set("");
  };

  return (
    <div class="shell">
      <header class="top">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <p class="brand">
          <Icon name="cell" /> Cellward <span class="quiet">{cell?.name}</span>
        </p>
      </header>
      <Menu current={current} waiting={waiting} reds={useRedCount(seat)} />
      <footer class="sitter">
        <span class="who">
          {seat?.person} {seat?.role !== seat?.person && <span class="quiet">{seat?.role}</span>}
        </span>
        <button type="button" class="bare" aria-label="Switch between light and dark" title="Light or dark" onClick={flipTheme}>
          <Icon name="theme" />
        </button>
        <Button look="bare" label="Leave your seat" act={leave}>
          <Icon name="leave" />
        </Button>
      </footer>
      <main ref={main} tabIndex={-1}>
        <Contact cell={cell} />
        {seat && cell ? (
          <HereContext.Provider value={{ seat, cell, governs: seat.role === "owner" || seat.role === "master" }}>
            <Draw id={id} />
            <Filed />
          </HereContext.Provider>
        ) : (
          <Waiting error={noSeat ?? noCell} />
        )}
      </main>
    </div>
  );
}

function Count({ n, of, look = "" }: { n?: string | number; of: string; look?: string }) {
  return (
    <span class={n ? `count ${look}` : "unseen"} aria-live="polite">
      {n || 0}
      <span class="unseen"> {of}</span>
    </span>
  );
}

function Menu({ current, waiting, reds }: { current: View; waiting?: string; reds?: number }) {
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [current]);
  const link = ({ name, label }: View) => (
    <a key={name} href={href(name)} aria-current={name === current.name ? "page" : undefined}>
      <Icon name={name} />
      {label}
      {name === "holds" && <Count n={waiting} of="waiting" />}
      {name === "watches" && <Count n={reds} of="red" look="red" />}
    </a>
  );
  return (
    <nav class="views" aria-label="Views">
      {views.slice(0, alwaysListed).map(link)}
      <button
        type="button"
        class={views.indexOf(current) < alwaysListed ? "more" : "more current"}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Icon name="more" />
        More
        {!open && <Count n={reds} of="red" look="red" />}
      </button>
      <div class={open ? "rest open" : "rest"}>{views.slice(alwaysListed).map(link)}</div>
    </nav>
  );
}
