import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Body, World } from "../door/types";
import { useAction, useList } from "../door/use";
import { useHere } from "../here";
import { Failure, submits } from "../parts/parts";
import { go } from "../route";
import { examples, outline, type Template } from "./examples";

const mostSeatsOffered = 12;

export function Start() {
  const { seat } = useHere();
  const [own, setOwn] = useState<Template>();
  const [chosen, choose] = useState(examples[0]);
  const { run, busy, error } = useAction();
  const thinkers =
    useList<Body>("bodies", "bodies", "body", 1000).data?.filter((body) => body.rung === "active" && (body.mind || body.outside)) ?? [];
  const agents = chosen?.agents.slice(0, mostSeatsOffered) ?? [];

  const open = async (file?: File) => {
    if (!file) return;
    const template = outline(await file.text(), file.name);
    setOwn(template);
    choose(template);
  };
  const start = (field: (name: string) => string) =>
    run(async () => {
      const seats = Object.fromEntries(agents.map((agent) => [agent, field(`seat ${agent}`)]));
      go("worlds", (await post<World>("worlds", { template: chosen?.text, seats, seed: field("seed") || "0", pace: field("pace") })).id);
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
        <label>
          <span class="name">Your own template</span>
          <input type="file" accept=".json,application/json" onChange={(event) => open(event.currentTarget.files?.[0])} />
        </label>
      </fieldset>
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
        <button type="submit" class="primary" aria-disabled={busy}>
          Start
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}
