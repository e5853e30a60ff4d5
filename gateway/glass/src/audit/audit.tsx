import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { query } from "../door/call";
import { download } from "../door/download";
import type { Person, Tool } from "../door/types";
import { useAll } from "../door/use";
import { useHere } from "../here";
import { Do } from "../parts/button";
import { Field, type Fields, submits } from "../parts/form";
import { Heading, Paged, Tabs } from "../parts/parts";
import { go } from "../route";
import { csv } from "./csv";
import { Erase } from "./erase";
import { calls, holds, type Kind } from "./kinds";
import { PeriodFields, period } from "./period";
import { TheRecord } from "./record";
import { findAll, useSearch } from "./search";

const tabs: [string, string][] = [
  ["", "Calls"],
  ["holds", "Holds"],
  ["record", "Record"],
  ["erase", "Erase"],
];
const mostExported = 100_000;

/** id is a tab's, with the search after a question mark, so that a search has an address. */
export function Audit({ id }: { id: string }) {
  const [tab = "", sought = ""] = id.split("?");
  return (
    <div class="view">
      <Heading title="Audit" about="Every call and every hold, who asked for it, and who said Yes." />
      <Tabs view="audit" current={tab} tabs={tabs} />
      <Part tab={tab} sought={sought} />
    </div>
  );
}

function Part({ tab, sought }: { tab: string; sought: string }) {
  if (tab === "record") return <TheRecord />;
  if (tab === "erase") return <Erase />;
  if (tab === "holds") return <Search key={tab} tab={tab} sought={sought} kind={holds} />;
  return <Search key={tab} tab="" sought={sought} kind={calls} />;
}

const fields = ["tool", "person", "value", "from", "to", "where"];

function Search<Item>({ tab, sought, kind }: { tab: string; sought: string; kind: Kind<Item> }) {
  const { cell } = useHere();
  const [searches, count] = useState(0);
  const { tool, person, value, from, to, where } = Object.fromEntries(new URLSearchParams(sought));
  const path = query(kind.name, { [kind.toolKey]: tool, person, value, where, ...period(from, to) });
  const search = (field: Fields) => {
    const next = query("", Object.fromEntries(fields.map((name) => [name, field(name)])));
    if (next === `?${sought}`) count(searches + 1);
    else go("audit", tab + next);
  };
  const save = async () => {
    const found = await findAll<Item>(path, kind.name, mostExported);
    const columns = Object.entries(kind.columns);
    const rows = found.map((item) => columns.map(([, read]) => read(item) ?? ""));
    download(`${cell.name}-${kind.name}.csv`, csv([columns.map(([name]) => name), ...rows]));
  };
  return (
    <>
      <form key={sought} class="card stack search" aria-label="Search" onSubmit={submits(search)}>
        <div class="fields">
          <Field label={kind.toolLabel} name="tool" list="tools" placeholder="bank/pay" defaultValue={tool} />
          <Field label="Person" name="person" list="people" defaultValue={person} />
          <PeriodFields from={from} to={to} />
          <Field label="An argument is" name="value" placeholder="acme, or 12000" defaultValue={value} />
          <Field label="Condition" name="where" placeholder="args.usd > 1000" defaultValue={where} wide />
          <button type="submit" class="primary">
            Search
          </button>
        </div>
      </form>
      <div class="line apart">
        <h2>Newest first</h2>
        <Do action={save}>Export these as CSV</Do>
      </div>
      <Names
        id="tools"
        of={[...(useAll<Tool>("tools", "") ?? []), ...cell.peers.flatMap(({ tools }) => tools.map((name) => ({ name })))]}
      />
      <Names id="people" of={useAll<Person>("people", "")} />
      <Found key={searches} path={path} kind={kind} />
    </>
  );
}

function Names({ id, of }: { id: string; of?: { name: string }[] }) {
  return (
    <datalist id={id}>
      {of?.map(({ name }) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

function Found<Item>({ path, kind }: { path: string; kind: Kind<Item> }): ComponentChildren {
  const list = useSearch<Item>(path, kind.name);
  const looking = "Still looking, further back…";
  return (
    <>
      <Paged list={list} empty={list.looking ? looking : `No ${list.back ? "more " : ""}${kind.name} match.`}>
        {(items) => (
          <ul class="rows found" aria-label="Found">
            {items.map(kind.draw)}
          </ul>
        )}
      </Paged>
      {list.looking && Boolean(list.data?.length) && <p class="quiet">{looking}</p>}
    </>
  );
}
