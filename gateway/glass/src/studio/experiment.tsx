import { useState } from "preact/hooks";
import { query } from "../door/call";
import type { BodyVersion, Experiment, Trial } from "../door/types";
import { useDoor, useList } from "../door/use";
import { useHere } from "../here";
import { askFor } from "../holds/filed";
import { Act } from "../parts/button";
import { Form, LevelField } from "../parts/form";
import { Heading, Paged, Row, Status, Waiting, When } from "../parts/parts";
import { figure, sentence } from "../parts/words";
import { href } from "../route";
import { Hops, Hull, useRun } from "./hull";

function title({ body, harness, candidate_version, standing_version }: Experiment): string {
  return `${body}, version ${candidate_version}${harness ? " in the harness" : standing_version ? ` beside ${standing_version}` : ""}`;
}

const progress = ({ trials_ended, trials_planned }: Experiment) => `${trials_ended} of ${trials_planned} trials have ended`;

/** The experiments of one agent, or of all. */
export function Experiments({ of }: { of?: string }) {
  const list = useList<Experiment>(query("experiments", { body: of }), "experiments", "experiment", 10);
  return (
    <Paged list={list} empty="Nothing has been tried yet. Put a draft to work.">
      {(all) => (
        <ul class="rows">
          {all.map((e) => (
            <Row key={e.id} name={<a href={href("studio", e.id)}>{title(e)}</a>} states={[e.status]} side={<When at={e.started_at} />}>
              {e.verdicts.map(({ reviewer, verdict }) => `${reviewer}: ${verdict}`).join(" · ") || progress(e)}
            </Row>
          ))}
        </ul>
      )}
    </Paged>
  );
}

export function ExperimentView({ id }: { id: string }) {
  const { seat, governs } = useHere();
  const { data: e, error } = useDoor<Experiment>(`experiments/${encodeURIComponent(id)}`, `experiments/${id}`);
  const [chosen, choose] = useState<string>(); // Unset, the hull follows the candidate's cases.
  const cases = e?.trials.filter((trial) => trial.ask_id && trial.seed === undefined) ?? [];
  const own = cases.filter(({ arm }) => arm === "candidate");
  const shown = cases.find(({ ask_id }) => ask_id === chosen) ?? own.find(({ outcome }) => !outcome) ?? own.at(-1);
  const { ask, hops } = useRun(shown?.ask_id);
  const versions = useList<BodyVersion>(shown?.arm === "standing" ? `bodies/${e?.body}/versions` : undefined, "versions", "", 100).data;
  if (!e) return <Waiting error={error} />;

  const template = shown?.arm === "standing" ? versions?.find(({ version }) => version === e.standing_version)?.template : e.template;
  return (
    <>
      <Heading
        title={title(e)}
        about={
          <>
            At {e.room} · {progress(e)} · <a href={href("studio", `agent:${e.body}`)}>The agent</a> ·{" "}
            <a href={href("analyzer", e.marker)}>The Analyzer</a>
          </>
        }
      >
        <div class="line">
          <Status of={e.status} />
          {e.status === "running" && (governs || e.started_by === seat.person) && <Act door={`asks/${id}:stop`}>Stop</Act>}
        </div>
      </Heading>
      {e.verdicts.length > 0 && (
        <ul class="rows" aria-label="Verdicts">
          {e.verdicts.map(({ reviewer, verdict, words }) => (
            <Row key={reviewer} name={reviewer} states={[verdict]}>
              {words}
            </Row>
          ))}
        </ul>
      )}
      {(e.status === "stopped" || e.status === "failed") && <p class="card">{sentence(e.summary)}</p>}
      {governs && !e.harness && e.status === "judged" && <Promote body={e.body} />}
      <div class="pair trials">
        <ul class="rows" aria-label="Trials">
          {e.trials.map((trial, i) => (
            <TrialRow key={i} trial={trial} live={e.status === "running"} shown={trial === shown} show={() => choose(trial.ask_id)} />
          ))}
        </ul>
        <section class="card stack" aria-label="In the hull">
          <h2>{shown ? `The ${shown.arm} on “${shown.name}”` : "The candidate"}</h2>
          <Hull graph={template?.graph ?? []} ask={ask} hops={hops} />
          <Hops hops={hops} />
        </section>
      </div>
    </>
  );
}

function TrialRow({ trial, live, shown, show }: { trial: Trial; live: boolean; shown: boolean; show: () => void }) {
  const { arm, name, seed, ask_id, outcome, why, score, withheld } = trial;
  const look =
    seed === undefined ? (
      <span class="line">
        <button type="button" class="small" aria-pressed={shown} aria-label={`Hops of the ${arm} on ${name}`} onClick={show}>
          Hops
        </button>
        <a href={href("ask", ask_id)} aria-label={`Read the ${arm} on ${name}`}>
          Read
        </a>
      </span>
    ) : (
      <a href={href("worlds", ask_id)} aria-label={`Replay the ${arm} in ${name}, seed ${seed}`}>
        Replay
      </a>
    );
  const unended = live ? (ask_id ? "running" : "waiting") : ask_id ? "stopped" : "not run";
  return (
    <Row
      name={seed === undefined ? name : `${name}, seed ${seed}`}
      states={[score === undefined ? outcome || unended : `scored ${figure(score)}`]}
      side={ask_id && look}
    >
      {[arm, why, withheld.length && `withheld: ${withheld.join(", ")}`].filter(Boolean).join(" · ")}
    </Row>
  );
}

function Promote({ body }: { body: string }) {
  return (
    <Form title="Promote the candidate" verb="Promote" send={(field) => askFor(`bodies/${body}:promote`, { scope: field("scope") })}>
      <LevelField label="Where it is to stand" none="As now, or the universe" />
    </Form>
  );
}
