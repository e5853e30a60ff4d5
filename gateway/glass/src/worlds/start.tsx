import { useEffect, useState } from "preact/hooks";
import { asRefusal, inquire, post } from "../door/call";
import type { Body, World } from "../door/types";
import { type Read, useAction, useAll } from "../door/use";
import { useHere } from "../here";
import { Button } from "../parts/button";
import { type Chosen, type Fields, FileField, submits } from "../parts/form";
import { Failure, Warnings } from "../parts/parts";
import { go } from "../route";
import { examples, outline, type Template } from "./examples";

const mostSeatsOffered = 12;

/** What the cell makes of a template, before it is started. */
function useLoaded(template?: Template): Read<World> {
  const [read, setRead] = useState<Read<World> & { of?: Template }>({});
  useEffect(() => {
    const left = new AbortController();
    inquire<World>("worlds", { template: template?.text, dry_run: true }, left.signal).then(
      (data) => setRead({ of: template, data }),
      (thrown) => left.signal.aborted || setRead({ of: template, error: asRefusal(thrown) }),
    );
    return () => left.abort();
  }, [template]);
  return read.of === template ? read : {};
}

export function Start() {
  const { seat } = useHere();
  const [own, setOwn] = useState<Template>();
  const [chosen, choose] = useState(examples[0]);
  const { run, busy, error } = useAction();
  const loaded = useLoaded(chosen);
  const thinkers = useAll<Body>("bodies", "body")?.filter((body) => body.rung === "active" && (body.mind || body.outside)) ?? [];
  const agents = chosen?.agents.slice(0, mostSeatsOffered) ?? [];

  const open = ([file]: Chosen[]) => {
    if (!file) return;
    const template = outline(file.text, file.name);
    setOwn(template);
    choose(template);
  };
  const start = (field: Fields) =>
    run(async () => {
      const seats = Object.fromEntries(agents.map((agent) => [agent, field(`seat ${agent}`)]));
      const variables = loaded.data?.numbers.filter((name) => field(`plot ${name}`));
      go(
        "worlds",
        (await post<World>("worlds", { template: chosen?.text, seats, variables, seed: field("seed") || "0", pace: field("pace") })).id,
      );
    });

  return (
    <form class="card stack" onSubmit={submits(start)}>
      <fieldset class="templates">
        <legend>
          <h2>Start a world</h2>
        </legend>
        {[...examples, ...(own ? [own] : [])].map((template) => (
          <label key={template.text}>
            <input type="radio" name="template" checked={template === chosen} onChange={() => choose(template)} />
            <span class="name">{template.name}</span>
            <span class="quiet">{template.description}</span>
          </label>
        ))}
      </fieldset>
      <div class="line">
        <FileField label="Your own template" accept=".json,application/json" take={open} />
      </div>
      <Warnings of={loaded.data?.warnings} />
      {loaded.data && <Plotted key={chosen?.text} world={loaded.data} />}
      <div class="fields">
        {agents.map((agent) => (
          <label key={agent}>
            Who plays {agent}
            <select name={`seat ${agent}`}>
              <option value="policy:random">Random moves</option>
              <option value="policy:first-valid">First valid move</option>
              <option value={`person:${seat.person}`}>You</option>
              {thinkers.map(({ name }) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        ))}
        <label>
          Pace
          <select name="pace">
            <option value="0.1s">10 steps a second</option>
            <option value="1s">A step a second</option>
            <option value="0s">As fast as it can</option>
          </select>
        </label>
        <label>
          Seed
          <input name="seed" placeholder="0" inputMode="numeric" pattern="\s*-?\d*\s*" autocomplete="off" />
        </label>
        <Button submits look="primary" off={busy || !(loaded.data || loaded.error?.passing)}>
          {loaded.data?.warnings.length ? "Start all the same" : "Start"}
        </Button>
      </div>
      <Failure error={loaded.error ?? error} />
    </form>
  );
}

function Plotted({ world: { numbers, variables } }: { world: World }) {
  if (numbers.length < 2) return null;
  return (
    <details>
      <summary>Choose what is plotted</summary>
      <div class="line">
        {numbers.map((name) => (
          <label key={name} class="tick">
            <input type="checkbox" name={`plot ${name}`} defaultChecked={variables.includes(name)} />
            {name}
          </label>
        ))}
      </div>
    </details>
  );
}
