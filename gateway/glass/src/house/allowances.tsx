import type { Allowances as Limits } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { askFor } from "../holds/filed";
import { Field, type Fields, Form } from "../parts/form";
import { Row, Waiting } from "../parts/parts";
import { some, spent, usd } from "../parts/words";

export function Allowances() {
  const { governs } = useHere();
  const { data, error } = useDoor<Limits>("allowances", "allowances peer hop");
  if (!data) return <Waiting error={error} />;
  return (
    <>
      <ul class="rows">
        <Row name="Each root" side={some(data.asks_per_root, "ask")}>
          <p>How many asks bodies and markers may cause for one ask or one firing of a clock, in all cells together.</p>
        </Row>
        <Row name="Each peer" side={`${data.peer_tokens_per_day.toLocaleString()} tokens and ${usd(data.peer_usd_per_day)} a day`}>
          <p>What another cell’s asks may use of this cell’s minds. It starts afresh at midnight UTC.</p>
        </Row>
        {data.peers.map(({ name, spend_today }) => (
          <Row key={name} name={`Peer ${name}`} depth={1} side={spent(spend_today)}>
            <p>Used today.</p>
          </Row>
        ))}
      </ul>
      {governs && <SetAllowances limits={data} />}
    </>
  );
}

const fields = [
  { name: "asks_per_root", label: "Asks for each root", step: "1" },
  { name: "peer_tokens_per_day", label: "Tokens a day for each peer", step: "1" },
  { name: "peer_usd_per_day", label: "Dollars a day for each peer", step: "any" },
] as const;

/** Sends only what was changed, so that it cannot undo what another has set meanwhile. */
function SetAllowances({ limits }: { limits: Limits }) {
  const send = (field: Fields) => {
    const given = fields.map(({ name }) => [name, Number(field(name))] as const);
    const changed = given.filter(([name, value]) => value !== limits[name]);
    return askFor("allowances", Object.fromEntries(changed.length ? changed : given));
  };
  return (
    <Form title="Change the allowances" about="It holds for a Yes. Raising one is grave." verb="Change them" send={send}>
      {fields.map((field) => (
        <Field
          key={`${field.name} ${limits[field.name]}`}
          {...field}
          type="number"
          min="0"
          required
          defaultValue={String(limits[field.name])}
        />
      ))}
    </Form>
  );
}
