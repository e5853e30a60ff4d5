import type { ComponentChildren } from "preact";
import { post, type Refusal } from "../door/call";
import type { Time } from "../door/types";
import { type List, useAction } from "../door/use";
import { href } from "../route";
import { sentence } from "./words";

type Children = { children?: ComponentChildren };

const tones = {
  good: "pass promoted replied confirmed up healthy active standing enrolled finished routine green cured healed",
  busy: "waiting working routed running",
  wary: "concern missing ungraded unscored judged held parked open unknown consequential cut unseen unenrolled prod",
  bad: "fail refused failed down unhealthy grave revoked suspended red handed-over",
};

/** A state, as a word in its colour. */
export function Status({ of }: { of: string }) {
  const tone = Object.entries(tones).find(([, words]) => words.split(" ").includes(of))?.[0] ?? "";
  return of ? <span class={`status ${tone}`}>{of}</span> : null;
}

export function When({ at }: { at: Time }) {
  if (!at) return null;
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={date.toLocaleString()}>
      {date.toLocaleString(undefined, { hour: "numeric", minute: "2-digit", ...(today ? {} : { month: "short", day: "numeric" }) })}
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
  return (
    <p class="failure" role="alert">
      {sentence(error.message)} {next}
    </p>
  );
}

export function Empty({ children }: Children) {
  return <p class="empty">{children}</p>;
}

export function Waiting({ error }: { error?: Refusal }) {
  return error && !error.passing ? <Failure error={error} /> : <p class="empty loading">{error ? "Waiting for the cell…" : "Loading…"}</p>;
}

/** One page of a list, or what to do about there being none, with the way to the other pages. */
export function Paged<Item>(props: { list: List<Item>; empty: ComponentChildren; children: (items: Item[]) => ComponentChildren }) {
  const { data, error, number, back, next } = props.list;
  return (
    <>
      {!data ? <Waiting error={error} /> : data.length ? props.children(data) : <Empty>{props.empty}</Empty>}
      {(back || next) && (
        <div class="pager">
          <button type="button" aria-disabled={!back} onClick={back}>
            Previous
          </button>
          <span class="quiet">Page {number}</span>
          <button type="button" aria-disabled={!next} onClick={next}>
            Next
          </button>
        </div>
      )}
    </>
  );
}

/** A button that posts to a door, and shows its refusal. */
export function Act({ door, body, label, children }: { door: string; body?: object; label?: string } & Children) {
  const { run, busy, error } = useAction();
  return (
    <>
      <button type="button" class="small" aria-label={label} aria-disabled={busy} onClick={() => run(() => post(door, body))}>
        {children}
      </button>
      <Failure error={error} />
    </>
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

/** Has a form run a function of its fields, in place of leaving the page. */
export const submits = (handle: (field: (name: string) => string, form: HTMLFormElement) => void) => (event: Event) => {
  event.preventDefault();
  const form = event.currentTarget as HTMLFormElement;
  const fields = new FormData(form);
  handle((name) => String(fields.get(name) ?? "").trim(), form);
};
