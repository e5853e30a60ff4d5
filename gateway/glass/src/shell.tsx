import type { ComponentType } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Analyzer } from "./analyzer";
import { Asks } from "./chat/asks";
import { Chat } from "./chat/chat";
import { Consent } from "./consent";
import { post, token } from "./door/call";
import { contact, followFeed } from "./door/feed";
import type { Cell, Seat } from "./door/types";
import { useDoor } from "./door/use";
import { HereContext } from "./here";
import { Holds, useHoldCount } from "./holds/holds";
import { House } from "./house/house";
import { CellMap } from "./map/map";
import { Icon, type IconName } from "./parts/icon";
import { Waiting } from "./parts/parts";
import { href, parseRoute, route } from "./route";
import { useStore } from "./store";
import { Studio } from "./studio/studio";
import { flipTheme } from "./theme";
import { RedCount, Watches } from "./watches/watches";
import { Worlds } from "./worlds/worlds";

type View = { name: IconName; label: string; Draw: ComponentType<{ id: string }> };

const chat: View = { name: "chat", label: "Chat", Draw: Chat };
const views: View[] = [
  chat,
  { name: "holds", label: "Holds", Draw: Holds },
  { name: "analyzer", label: "Analyzer", Draw: Analyzer },
  { name: "watches", label: "Watches", Draw: Watches },
  { name: "map", label: "Map", Draw: CellMap },
  { name: "house", label: "House", Draw: House },
  { name: "studio", label: "Studio", Draw: Studio },
  { name: "worlds", label: "Worlds", Draw: Worlds },
];

/** The views that a link leads to, and the menu does not. */
const unlisted = new Map<string, View["Draw"]>([
  ["asks", Asks],
  ["consent", Consent],
]);

/** All that surrounds a view, once a person is seated. */
export function Shell() {
  useEffect(followFeed, []);
  const { view, id } = parseRoute(useStore(route));
  const { data: seat, error: noSeat } = useDoor<Seat>("seat", "", 60_000);
  const { data: cell, error: noCell } = useDoor<Cell>("cell", "node peer cell", view === "map" ? 1000 : 15_000);
  const waiting = useHoldCount();
  const current = views.find(({ name }) => name === view) ?? chat;
  const Draw = unlisted.get(view) ?? current.Draw;
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${current.label} · ${cell?.name ?? "Cellward"}`;
  }, [waiting, current, cell?.name]);

  useEffect(() => {
    main.current?.scrollTo(0, 0);
  }, [view, id]);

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
      <nav class="views" aria-label="Views">
        {views.map(({ name, label }) => (
          <a key={name} href={href(name)} aria-current={name === current.name ? "page" : undefined}>
            <Icon name={name} />
            {label}
            {name === "holds" && (
              <span class={waiting ? "count" : "count none"} aria-live="polite">
                {waiting || 0}
                <span class="unseen"> waiting</span>
              </span>
            )}
            {name === "watches" && <RedCount seat={seat} />}
          </a>
        ))}
      </nav>
      <footer class="sitter">
        <span class="who">
          {seat?.person} {seat?.role !== seat?.person && <span class="quiet">{seat?.role}</span>}
        </span>
        <button type="button" class="bare" aria-label="Switch between light and dark" title="Light or dark" onClick={flipTheme}>
          <Icon name="theme" />
        </button>
        <button type="button" class="bare" aria-label="Leave your seat" title="Leave your seat" onClick={leave}>
          <Icon name="leave" />
        </button>
      </footer>
      <main ref={main} tabIndex={-1}>
        <Contact cell={cell} />
        {seat && cell ? (
          <HereContext.Provider value={{ seat, cell, governs: seat.role === "owner" || seat.role === "master" }}>
            <Draw id={id} />
          </HereContext.Provider>
        ) : (
          <Waiting error={noSeat ?? noCell} />
        )}
      </main>
    </div>
  );
}

/** Says when the page has lost its cell. It can reach only its own node, so the others are links. */
function Contact({ cell }: { cell?: Cell }) {
  const state = useStore(contact);
  const others = cell?.nodes.filter((node) => node.http !== location.host) ?? [];
  return (
    <div role="status">
      {state !== "live" && (
        <p class="banner">
          <strong>{state === "silent" ? "This node does not answer." : "This node cannot reach a leader."}</strong> The page keeps trying,
          and will catch up on all that it missed.
          {others.length > 0 && " Or take a seat at another node:"}
          {others.map((node) => (
            <a key={node.name} href={`//${node.http}/`}>
              {node.name}
            </a>
          ))}
        </p>
      )}
    </div>
  );
}
