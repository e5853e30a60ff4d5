import type { Ask, Hop, ListHopsResponse, Marker, Spend, Step } from "../door/types";
import { useDoor } from "../door/use";
import { Arguments } from "../holds/arguments";
import { Heading, Row, Waiting, When } from "../parts/parts";
import { brief, costOf, duration, gist, spent } from "../parts/words";
import { href } from "../route";
import { AskStatus } from "./acts";
import { Exchange } from "./exchange";

/** Something that an ask came to at a time. It took all the time since the one before. */
type Moment = { at: number; kind: string; words: string; spend?: Spend | null; hop?: Hop };

const timeOf = (at: string | null) => Date.parse(at ?? "");
const waits: Record<string, string> = { held: "wait", parked: "wait", routed: "seam" };
const ofStep = ({ at, after = "", words }: Step): Moment => ({ at: timeOf(at), kind: waits[after] ?? "", words });

function ofHop(hop: Hop): Moment {
  const [at, tools] = [timeOf(hop.at), hop.calls.map(({ tool }) => tool).join(", ")];
  if (hop.kind === "step") return { at, kind: "step", words: hop.key, hop };
  if (hop.kind === "answer") return { at, kind: "model", words: tools ? `asked for ${tools}` : "answered", spend: hop.spend, hop };
  const came = hop.withheld ? "was withheld" : hop.unknown ? "may have run" : hop.is_error ? "came to nothing" : "answered";
  return { at, kind: "tool", words: `${tools} ${came}`, hop };
}

/** Each model call, tool call, wait and crossing of an ask, with how long it took and what it cost. */
export function Timeline({ ask }: { ask: Ask }) {
  const { data, error } = useDoor<ListHopsResponse>(`asks/${ask.id}/hops?page_size=1000`, `asks/${ask.id}`);
  if (!data) return <Waiting error={error} />;
  // A hop comes before the steps that its transaction told of, so that it has the time that it took.
  const moments = [...data.hops.map(ofHop), ...ask.journey.map(ofStep)].sort((a, b) => a.at - b.at);
  const began = timeOf(ask.asked_at);
  const whole = Math.max(1, (timeOf(ask.replied_at) || (moments.at(-1)?.at ?? began)) - began);
  const share = (ms: number) => `${(100 * ms) / whole}%`;
  return (
    <section class="card stack" aria-label="Timeline">
      <h2>
        Timeline{" "}
        <span class="quiet">
          <When at={ask.asked_at} exact /> · {duration(whole)}
          {!ask.replied_at && " so far"}
          {costOf(ask) && ` · ${costOf(ask)}`}
        </span>
      </h2>
      <ol class="timeline">
        {moments.map(({ at, kind, words, spend, hop }, i) => {
          const from = moments[i - 1]?.at ?? began;
          return (
            <li key={i} class={kind}>
              <span class="kind">{kind}</span>
              <div>
                {words}
                {spend && <span class="about">{spent(spend)}</span>}
                {hop && <Said hop={hop} />}
              </div>
              {(kind || at - from >= 100) && (
                <span class="took">
                  {duration(at - from)}
                  <svg aria-hidden="true">
                    <rect x={share(Math.min(from - began, 0.98 * whole))} width={share(Math.max(at - from, whole / 50))} height="100%" />
                  </svg>
                </span>
              )}
            </li>
          );
        })}
      </ol>
      {data.next_page_token && <p class="note">It has more model and tool calls than are shown.</p>}
    </section>
  );
}

function Said({ hop: { kind, text, calls } }: { hop: Hop }) {
  const asked = kind === "answer" ? calls : [];
  if (!text && !asked.length) return null;
  return (
    <details>
      <summary>{brief(text, 60) || "Its arguments"}</summary>
      <p class="markdown">{text}</p>
      {asked.map((call) => (
        <Arguments key={call.id} text={call.arguments} />
      ))}
    </details>
  );
}

/** One ask, whole: its words, its reply, its timeline, and the asks and holds that it led to. */
export function AskView({ id }: { id: string }) {
  const { data: ask, error } = useDoor<Ask>(`asks/${encodeURIComponent(id)}`, `asks/${id} hold`);
  const marker = useDoor<Marker>(ask && `markers/${ask.marker}`, "ask hold").data;
  if (!ask) return <Waiting error={error} />;
  const beneath = marker?.children.filter(({ ref }) => /^(asks|holds)\//.test(ref)) ?? [];
  return (
    <div class="view" key={id}>
      <Heading
        title="An ask"
        about={
          <>
            At {ask.scope} · <a href={href("chat", ask.session)}>Its session</a> · <a href={href("analyzer", ask.marker)}>The Analyzer</a>
            {ask.parent && (
              <>
                {" "}
                · <a href={href("ask", ask.parent)}>The ask that led to it</a>
              </>
            )}
          </>
        }
      />
      <Exchange ask={ask} streams={ask.status === "working"} whole />
      <Timeline ask={ask} />
      {beneath.length > 0 && (
        <>
          <h2>What it led to</h2>
          <ul class="rows">
            {beneath.map(({ id, ref, words, parent, status, acts, by, at }) => (
              <Row key={id} name={<a href={linkTo(ref)}>{gist(words, parent)}</a>} side={<When at={at} exact />}>
                <AskStatus status={status} acts={acts} /> {by}
              </Row>
            ))}
          </ul>
        </>
      )}
    </div>
  );
}

/** The address of the ask or the hold that a ref names. */
export function linkTo(ref: string): string {
  const [what, id] = ref.split("/");
  return href(what === "asks" ? "ask" : "holds", id);
}
