import { AskStatus } from "./chat/acts";
import { linkTo } from "./chat/timeline";
import { query } from "./door/call";
import type { Marker } from "./door/types";
import { useDoor, useList } from "./door/use";
import { Holding } from "./holds/filed";
import { Act } from "./parts/button";
import { Heading, Paged, Tabs, Waiting, When } from "./parts/parts";
import { gist } from "./parts/words";
import { href } from "./route";

const topics = "ask hold marker intention tool";
const tabs: [string, string][] = [
  ["", "All origins"],
  ["intention", "Intentions"],
  ["objective", "Objectives"],
  ["thought", "Thoughts"],
  ["observation", "Observations"],
];

/** The trees of markers. id is a kind of origin, or one marker. */
export function Analyzer({ id }: { id: string }) {
  return (
    <div class="view">
      <Heading
        title="Analyzer"
        about="Why each thing happened: every objective, act and observation, under the origin that it came from."
      />
      <Tabs view="analyzer" current={id} tabs={tabs} />
      {tabs.some(([kind]) => kind === id) ? <Origins kind={id} /> : <Branch id={id} />}
    </div>
  );
}

function Origins({ kind }: { kind: string }) {
  const list = useList<Marker>(query("tree", { kind }), "markers", topics, 15);
  return (
    <Paged
      list={list}
      empty={
        <>
          Nothing has begun this way yet. Whatever you ask in <a href={href("chat")}>the chat</a> becomes an origin here.
        </>
      }
    >
      {(markers) => (
        <ul class="tree rows">
          {markers.map((marker) => (
            <Twig key={marker.id} marker={marker} />
          ))}
        </ul>
      )}
    </Paged>
  );
}

/** One marker, with all that lies beneath it, newest first. */
function Branch({ id }: { id: string }) {
  const { data: marker, error } = useDoor<Marker>(`markers/${encodeURIComponent(id)}`, topics);
  const beneath = useList<Marker>(query("tree", { parent: id }), "markers", topics, 15);
  if (!marker) return <Waiting error={error} />;
  return (
    <>
      {marker.parent && (
        <p>
          <a href={href("analyzer", marker.parent)}>Up to what it came from</a>
        </p>
      )}
      <Paged list={{ ...beneath, data: beneath.data && [{ ...marker, children: beneath.data, more: false }] }} empty="">
        {(tops) => (
          <ul class="tree rows">
            {tops.map((top) => (
              <Twig key={top.id} marker={top} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

function Twig({ marker }: { marker: Marker }) {
  return (
    <li>
      <div class="marker">
        <span class={`chip ${marker.kind}`}>{marker.kind}</span>
        <div>
          <p>{gist(marker.words, marker.parent) || marker.ref}</p>
          <div class="line quiet">
            <AskStatus {...marker} />
            <span>
              {marker.by && `${marker.by} · `}
              {marker.scope} · <When at={marker.at} />
            </span>
            <Levers marker={marker} />
          </div>
        </div>
      </div>
      {(marker.more || marker.children.length > 0) && (
        <ul>
          {marker.more && (
            <li>
              <a href={href("analyzer", marker.id)}>See all beneath it</a>
            </li>
          )}
          {marker.children.map((child) => (
            <Twig key={child.id} marker={child} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** The way to what a marker stands for, and its stop. */
function Levers({ marker: { ref, stop, status, words } }: { marker: Marker }) {
  const [what] = ref.split("/");
  if (what === "holds") return <a href={linkTo(ref)}>{stop ? "Decide" : "Open"}</a>;
  if (what === "asks") {
    return (
      <>
        <a href={linkTo(ref)} aria-label={`Open: ${words}`}>
          Open
        </a>
        {stop && (
          <Act door={`${ref}:stop`} label={`Stop: ${words}`}>
            Stop
          </Act>
        )}
      </>
    );
  }
  if (what !== "intentions" || status === "done") return null;
  const verb = status === "standing" ? "Rest" : "Restart";
  return (
    <Holding door={`${ref}:${verb.toLowerCase()}`} label={`${verb}: ${words}`}>
      {verb}
    </Holding>
  );
}
