import { linkTo } from "../chat/timeline";
import { knock, query } from "../door/call";
import { download } from "../door/download";
import { useNames } from "../door/names";
import type { Checkpoint, Fact } from "../door/types";
import { useDoor, useList } from "../door/use";
import { useHere } from "../here";
import { Exact } from "../holds/exact";
import { type Fields, Form } from "../parts/form";
import { Paged, Row, When } from "../parts/parts";
import { brief, some } from "../parts/words";
import { PeriodFields, period } from "./period";

export function TheRecord() {
  const { cell } = useHere();
  const checkpoint = useDoor<Checkpoint>("checkpoint", "*").data;
  const facts = useList<Fact>("facts?newest_first=true", "facts", "*", 15);
  const nameOf = useNames(facts.data?.flatMap(({ chain }) => chain) ?? []);
  const save = async (field: Fields) => {
    const format = field("format");
    const response = await knock(query("record", { format, ...period(field("from"), field("to")) }));
    download(`${cell.name}.${format}`, await response.blob());
  };
  return (
    <>
      <Form
        title={`${checkpoint ? some(checkpoint.size, "fact") : "Facts"}, signed by the cell`}
        about={
          <>
            Root <code>{checkpoint?.root}</code>. Anyone can check a signed export with <code>cellward record verify</code>.
          </>
        }
        verb="Export"
        send={save}
      >
        <PeriodFields />
        <label>
          Format
          <select name="format">
            <option value="jsonl">Signed</option>
            <option value="csv">CSV</option>
          </select>
        </label>
      </Form>
      <Paged list={facts} empty="Nothing has happened within your level. Whatever does is kept here.">
        {(page) => (
          <ul class="rows">
            {page.map((fact) => (
              <FactRow key={fact.seq} fact={fact} who={fact.chain.filter((link) => link !== cell.did).map(nameOf)} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

function FactRow({ fact: { seq, kind, at, ref, attached }, who }: { fact: Fact; who: string[] }) {
  return (
    <Row
      name={
        <>
          <span class="quiet">{seq}</span> {kind}
        </>
      }
      side={<When at={at} exact />}
    >
      <p>
        {who.join(" → ") || "the cell"} · {/^(asks|holds)\//.test(ref) ? <a href={linkTo(ref)}>{ref}</a> : ref}
      </p>
      {Object.entries(attached).map(([name, { text }]) => (
        <p key={name}>
          {name}:{" "}
          <code>
            <Exact text={brief(text, 300)} />
          </code>
        </p>
      ))}
    </Row>
  );
}
