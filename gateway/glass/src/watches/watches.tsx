import type { Intention } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { Holding } from "../holds/filed";
import { Empty, Heading, Row, Tabs, Waiting } from "../parts/parts";
import { capital, sentence, some } from "../parts/words";
import { href } from "../route";
import { seesAll, useWatches } from "./count";
import { SetWatch } from "./form";
import { WatchRow } from "./list";
import { Measurements } from "./measurements";

const tabs: [string, string][] = [
  ["", "How it stands"],
  ["kernel", "The kernel’s intentions"],
];

export function Watches({ id }: { id: string }) {
  const { seat } = useHere();
  return (
    <div class="view">
      <Heading title="Watches" about="How well the cell serves, what has gone red, and what the kernel did about it." />
      <Tabs view="watches" current={id} tabs={tabs} />
      {!seesAll(seat) ? (
        <Empty>These are of the whole cell, and your seat is at {seat.scope}.</Empty>
      ) : id === "kernel" ? (
        <Purposes />
      ) : (
        <Standing />
      )}
    </div>
  );
}

function Standing() {
  const { seat, governs } = useHere();
  const { data, error } = useWatches(seat, 2000);
  if (!data) return <Waiting error={error} />;
  const watches = data.watches.toSorted((a, b) => Number(b.state === "red") - Number(a.state === "red"));
  return (
    <>
      <Measurements watches={watches} />
      <h2>All watches</h2>
      <ul class="rows">
        {watches.map((watch) => (
          <WatchRow key={watch.name} watch={watch} />
        ))}
      </ul>
      {governs && <SetWatch watches={watches} />}
    </>
  );
}

function Purposes() {
  const { data, error } = useDoor<{ intentions: Intention[] }>("intentions?kind=kernel", "intention watch record", 5000);
  if (!data) return <Waiting error={error} />;
  return (
    <ul class="rows">
      {data.intentions.toReversed().map(({ id, words, status, wakes_on, runs, marker }) => {
        const [name, verb] = [capital(id.replace("-", " ")), status === "standing" ? "Rest" : "Restart"];
        return (
          <Row
            key={id}
            name={<a href={href("analyzer", marker)}>{name}</a>}
            states={[status]}
            side={
              <Holding door={`intentions/${id}:${verb.toLowerCase()}`} label={`${verb} ${name}`}>
                {verb}
              </Holding>
            }
          >
            <p>{sentence(words)}</p>
            <p>
              It wakes on {wakes_on}, and has woken {some(runs, "time")}.
            </p>
          </Row>
        );
      })}
    </ul>
  );
}
