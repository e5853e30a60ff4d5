import type { ComponentChildren } from "preact";
import type { Refusal } from "../door/call";
import type { List } from "../door/use";
import { href } from "../route";
import { sentence } from "./words";

type Children = { children?: ComponentChildren };

const tones = {
  good: "pass promoted replied confirmed up healthy active standing enrolled finished routine green cured healed ran",
  busy: "waiting working routed running",
  wary: "concern missing ungraded unscored judged held parked open unknown consequential cut unseen unenrolled prod",
  bad: "fail refused failed down unhealthy grave revoked suspended lapsed red handed-over error forbidden locked-out",
};

/** A state, as a word in its colour. */
export function Status({ of }: { of: string }) {
  const tone = Object.entries(tones).find(([, words]) => words.split(" ").includes(of))?.[0] ?? "";
  return of ? <span class={`status ${tone}`}>{of}</span> : null;
}

const halfYear = 183 * 24 * 3600 * 1000;

export function When({ at, exact }: { at: string | null | undefined; exact?: boolean }) {
  if (!at) return null;
  const [date, now] = [new Date(at), new Date()];
  const shown: Intl.DateTimeFormatOptions = { hour: "numeric", minute: "2-digit" };
  if (exact) shown.second = "2-digit";
  if (exact || date.toDateString() !== now.toDateString()) Object.assign(shown, { month: "short", day: "numeric" });
  if (Math.abs(date.getTime() - now.getTime()) > halfYear) shown.year = "numeric";
  return (
    <time dateTime={at} title={date.toString()}>
      {date.toLocaleString(undefined, shown)}
    </time>
  );
}

export function Heading({ title, about, children }: { title: string; about: ComponentChildren } & Children) {
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        <p class="quiet">{about}</p>
      </div>
      {children}
    </header>
  );
}

/** Links to the parts of a view. Each tab is an id and its label. */
export function Tabs({ view, current, tabs }: { view: string; current: string; tabs: [string, string][] }) {
  return (
    <nav class="tabs" aria-label={`Parts of ${view}`}>
      {tabs.map(([id, label]) => (
        <a key={id} href={href(view, id)} aria-current={id === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** A door's refusal. The cell never says why it answers "not confirmed", so barred says what that can mean here. */
export function Failure({ error, barred = "Your seat may not do this. Ask a master." }: { error?: Refusal; barred?: string }) {
  if (!error) return null;
  const next = error.passing
    ? "Try again in a moment."
    : { 403: barred, 404: "Check the address, or look for it in the list." }[error.status];
  const lines = error.message.split("\n");
  if (lines.length > 1)
    return (
      <span class="failure" role="alert">
        {lines.map((line) => (
          <span key={line} class="fault">
            {line}
          </span>
        ))}
      </span>
    );
  return (
    <span class="failure" role="alert">
      {sentence(error.message)} {next}
    </span>
  );
}

export function Warnings({ of = [] }: { of?: string[] }) {
  if (!of.length) return null;
  return (
    <ul class="note warnings" aria-label="Warnings">
      {of.map((warning) => (
        <li key={warning}>{warning}</li>
      ))}
    </ul>
  );
}

export function Empty({ children }: Children) {
  return <p class="empty">{children}</p>;
}

export function Waiting({ error }: { error?: Refusal }) {
  if (!error) return <p class="empty loading">Loading…</p>;
  return error.passing ? <Empty>Waiting for the cell…</Empty> : <Failure error={error} />;
}

/** One page of a list, or what to do about there being none, with the way to the other pages. */
export function Paged<Item>(props: { list: List<Item>; empty: ComponentChildren; children: (items: Item[]) => ComponentChildren }) {
  const { data, error } = props.list;
  return (
    <>
      {!data ? <Waiting error={error} /> : data.length ? props.children(data) : <Empty>{props.empty}</Empty>}
      <Pager {...props.list} />
    </>
  );
}

export function Pager({ number, back, next }: Pick<List<unknown>, "number" | "back" | "next">) {
  if (!back && !next) return null;
  return (
    <div class="pager">
      <button type="button" class={back ? "" : "off"} aria-disabled={!back} onClick={back}>
        Previous
      </button>
      <span class="quiet">Page {number}</span>
      <button type="button" class={next ? "" : "off"} aria-disabled={!next} onClick={next}>
        Next
      </button>
    </div>
  );
}

type RowProps = { name: ComponentChildren; states?: string[]; side?: ComponentChildren; depth?: number } & Children;

/** A line of a list: its name and states, what it is, and a figure at the side. */
export function Row({ name, states = [], side, depth = 0, children }: RowProps) {
  return (
    <li class={`row depth-${depth}`}>
      <div>
        <div class="line">
          <span class="name">{name}</span>
          {states.map((state) => (
            <Status key={state} of={state} />
          ))}
        </div>
        <div class="quiet">{children}</div>
      </div>
      {side && <div class="side quiet">{side}</div>}
    </li>
  );
}
