import { useState } from "preact/hooks";
import { useAction, useDoor } from "../door/use";
import { Failure, submits } from "../parts/parts";
import { askFor } from "./ask";
import type { Metric, Watch } from "./types";

const comparisons = ["above", "at-least", "below", "at-most"];
const world = "world:";

/** Adds a watch, or changes one. Either holds for a Yes. */
export function SetWatch({ watches }: { watches: Watch[] }) {
  const [name, choose] = useState("");
  const [metric, setMetric] = useState("parked-asks");
  const metrics = useDoor<{ metrics: Metric[] }>("watch-metrics").data?.metrics ?? [];
  const { run, busy, error } = useAction();
  const was = watches.find((watch) => watch.name === name);
  const send = (field: (name: string) => string) =>
    run(() =>
      askFor("watches", {
        name: was?.name ?? field("name"),
        metric: was ? "" : metric + field("variable"),
        comparison: field("comparison"),
        threshold: Number(field("threshold")),
        grace: `${Number(field("grace"))}s`,
      }),
    );
  return (
    <form class="card stack" onSubmit={submits(send)}>
      <h2>Add or change a watch</h2>
      <div class="fields">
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
            <label>
              Name
              <input name="name" placeholder="that of its metric" autocomplete="off" />
            </label>
            <label>
              Metric
              <select value={metric} onChange={(event) => setMetric(event.currentTarget.value)}>
                {metrics.map((one) => (
                  <option key={one.name}>{one.name}</option>
                ))}
                <option value={world}>a world’s variable</option>
              </select>
            </label>
            {metric === world && (
              <label>
                World and variable
                <input name="variable" placeholder="epidemic/infected" required autocomplete="off" />
              </label>
            )}
          </>
        )}
      </div>
      {!was && metric !== world && <p class="quiet">{metrics.find((one) => one.name === metric)?.about}</p>}
      <div class="fields" key={name}>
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
        <label>
          Threshold
          <input name="threshold" type="number" step="any" required defaultValue={was && String(was.threshold)} />
        </label>
        <label>
          For, in seconds
          <input name="grace" type="number" min="0" max="86400" defaultValue={String(Number.parseFloat(was?.grace ?? "0"))} />
        </label>
        <button type="submit" class="primary" aria-disabled={busy}>
          {was ? "Change it" : "Add it"}
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}
