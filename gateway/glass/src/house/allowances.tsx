import type { Spend } from "../door/types";
import { useAction, useDoor } from "../door/use";
import { useHere } from "../here";
import { Failure, Row, submits, Waiting } from "../parts/parts";
import { some, spent, usd } from "../parts/words";
import { askFor } from "../watches/ask";

type Limits = { asks_per_root: number; peer_tokens_per_day: number; peer_usd_per_day: number };

export function Allowances() {
  const { governs } = useHere();
  const { data, error } = useDoor<Limits & { peers: { name: string; spend_today: Spend }[] }>("allowances", "allowances peer hop");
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
  const { run, busy, error } = useAction();
  const send = (field: (name: string) => string) => {
    const given = fields.map(({ name }) => [name, Number(field(name))] as const);
    const changed = given.filter(([name, value]) => value !== limits[name]);
    run(() => askFor("allowances", Object.fromEntries(changed.length ? changed : given)));
  };
  return (
    <form class="card stack" onSubmit={submits(send)}>
      <h2>Change the allowances</h2>
      <p class="quiet">It holds for a Yes. Raising one is grave.</p>
      <div class="fields">
        {fields.map(({ name, label, step }) => (
          <label key={`${name} ${limits[name]}`}>
            {label}
            <input name={name} type="number" min="0" step={step} required defaultValue={String(limits[name])} />
          </label>
        ))}
        <button type="submit" class="primary" aria-disabled={busy}>
          Change them
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}
