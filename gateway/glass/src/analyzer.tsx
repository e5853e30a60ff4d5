import { get, post, query } from "./door/call";
import type { Ask, Marker } from "./door/types";
import { useAction, useDoor, useList } from "./door/use";
import { Act, Failure, Heading, Paged, Status, Tabs, Waiting, When } from "./parts/parts";
import { gist } from "./parts/words";
import { go, href } from "./route";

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
            <Status of={marker.status} />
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
  const [what, id = ""] = ref.split("/");
  const { run, error } = useAction();
  if (what === "holds") return <a href={href("holds", id)}>{stop ? "Decide" : "Open"}</a>;
  if (what === "asks") {
    return (
      <>
        <button
          type="button"
          class="link"
          aria-label={`Open: ${words}`}
          onClick={() => run(async () => go("chat", (await get<Ask>(ref)).session))}
        >
          Open
        </button>
        {stop && (
          <Act door={`${ref}:stop`} label={`Stop: ${words}`}>
            Stop
          </Act>
        )}
        <Failure error={error} />
      </>
    );
  }
  if (what !== "intentions" || status === "done") return null;
  const verb = status === "standing" ? "Rest" : "Restart";
  const turn = async () => {
    const { hold_id } = await post<{ hold_id: string }>(`${ref}:${verb.toLowerCase()}`);
    if (hold_id) go("holds", hold_id); // It is another's.
  };
  return (
    <>
      <button type="button" class="small" aria-label={`${verb}: ${words}`} onClick={() => run(turn)}>
        {verb}
      </button>
      <Failure error={error} />
    </>
  );
}
