import { useState } from "preact/hooks";
import type { Watch, WatchMetric } from "../door/types";
import { useDoor } from "../door/use";
import { askFor } from "../holds/filed";
import { Field, type Fields, Form } from "../parts/form";

const comparisons = ["above", "at-least", "below", "at-most"];
const world = "world:";

/** Adds a watch, or changes one. Either holds for a Yes. */
export function SetWatch({ watches }: { watches: Watch[] }) {
  const [name, choose] = useState("");
  const [metric, setMetric] = useState("parked-asks");
  const metrics = useDoor<{ metrics: WatchMetric[] }>("watch-metrics").data?.metrics ?? [];
  const was = watches.find((watch) => watch.name === name);
  const send = (field: Fields) =>
    askFor("watches", {
      name: was?.name ?? field("name"),
      metric: was ? "" : metric + field("variable"),
      comparison: field("comparison"),
      threshold: Number(field("threshold")),
      grace: `${Number(field("grace"))}s`,
    });
  const about = metrics.find((one) => one.name === (was?.metric ?? metric))?.about;
  return (
    <Form title="Add or change a watch" about={about} verb={was ? "Change it" : "Add it"} send={send}>
      <label>
        Watch
        <select value={name} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">A new one</option>
          {watches
            .map((watch) => watch.name)
            .toSorted()
            .map((other) => (
              <option key={other}>{other}</option>
            ))}
        </select>
      </label>
      {!was && (
        <>
          <Field label="Name" name="name" placeholder="that of its metric" />
          <label>
            Metric
            <select value={metric} onChange={(event) => setMetric(event.currentTarget.value)}>
              {metrics.map((one) => (
                <option key={one.name}>{one.name}</option>
              ))}
              <option value={world}>a world’s variable</option>
            </select>
          </label>
          {metric === world && <Field label="World and variable" name="variable" placeholder="epidemic/infected" required />}
        </>
      )}
      <Rule key={name} was={was} />
    </Form>
  );
}

function Rule({ was }: { was?: Watch }) {
  return (
    <>
      <label>
        Red when
        <select name="comparison">
          {[...new Set([was?.comparison ?? "above", ...comparisons])].map((comparison) => (
            <option key={comparison} value={comparison}>
              {comparison.replace("-", " ")}
            </option>
          ))}
        </select>
      </label>
      <Field label="Threshold" name="threshold" type="number" step="any" required defaultValue={was && String(was.threshold)} />
      <Field
        label="For, in seconds"
        name="grace"
        type="number"
        min="0"
        max="86400"
        defaultValue={String(Number.parseFloat(was?.grace ?? "0"))}
      />
    </>
  );
}
