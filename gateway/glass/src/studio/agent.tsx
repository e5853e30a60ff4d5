import { useState } from "preact/hooks";
import { Exchange } from "../chat/exchange";
import { post } from "../door/call";
import type { Ask, Body } from "../door/types";
import { useAction, useDoor, useList } from "../door/use";
import { useHere } from "../here";
import { Act, Failure, Heading, Paged, Row, Status, submits, Waiting, When } from "../parts/parts";
import { some } from "../parts/words";
import { useHeldActs } from "./acts";
import { Editor } from "./editor";
import { Experiments } from "./experiment";
import { Hops, Hull, useRun } from "./hull";
import type { Draft, Version } from "./types";

export function describeDraft({ revision, by, template, standing_version, differs_in }: Draft): string {
  const origin = revision ? `Revision ${revision} by ${by}` : "No draft";
  const beside = differs_in.length
    ? `differs from version ${standing_version} in ${differs_in.join(", ")}`
    : `version ${standing_version} stands`;
  return [origin, some(template.cases, "golden case"), some(template.worlds, "world"), standing_version && beside]
    .filter(Boolean)
    .join(" · ");
}

/** One agent: its draft, its seat, its experiments and its versions. */
export function Agent({ name }: { name: string }) {
  const { governs } = useHere();
  const path = encodeURIComponent(name);
  const { data: draft, error } = useDoor<Draft>(`drafts/${path}`, "draft experiment body");
  const bodies = useList<Body>("bodies", "bodies", "body", 1000).data;
  const versions = useList<Version>(`bodies/${path}/versions`, "versions", "body experiment", 10);
  const acts = useHeldActs();
  const body = bodies?.find((one) => one.name === name);
  if (!draft && !body) return <Waiting error={error} />;

  const changed = draft && draft.revision > 0 && (!draft.standing_version || draft.differs_in.length > 0);
  const waits = draft?.experiment_status === "judged";
  const seated = body?.rung === "active" ? name : "";
  const answering = versions.data?.find((version) => (waits ? !version.stood : version.stands)) ?? draft;
  return (
    <>
      <Heading
        title={name}
        about={[body && `Version ${body.version} at ${body.scope}`, draft && describeDraft(draft)].filter(Boolean).join(" · ")}
      >
        <div class="line">
          <Status of={body?.rung ?? ""} />
          {seated && <Act door={`bodies/${path}:runHarness`}>Run the harness</Act>}
          {governs && body && (seated ? acts.button(`bodies/${path}:rest`, "Rest") : acts.button(`bodies/${path}:restore`, "Restore"))}
          {governs && body && body.rung !== "decommissioned" && acts.button(`bodies/${path}:decommission`, "Decommission")}
          {changed && acts.button(`drafts/${path}:putToWork`, "Put to work", { revision: draft.revision }, "primary")}
        </div>
      </Heading>
      {acts.shown}
      {draft && (
        <div class="pair">
          <Editor text={draft.template.text} />
          <Bench draft={draft} answering={answering ?? draft} to={waits ? `exp-${name}-candidate` : seated} />
        </div>
      )}
      <h2>Experiments</h2>
      <Experiments of={name} />
      <h2>Versions</h2>
      <Paged list={versions} empty="No version has been cut. Put the draft to work.">
        {(all) => (
          <ul class="rows">
            {all.map(({ version, by, at, stands, stood }) => (
              <Row
                key={version}
                name={`Version ${version}`}
                states={[stands ? "standing" : stood ? "stood" : "never stood"]}
                side={governs && stood && !stands && acts.button(`bodies/${path}:return`, `Return to ${version}`, { version })}
              >
                Cut by {by} at <When at={at} />
              </Row>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

/** The draft in the hull, until something is asked: then the version that answers, with its hops. */
function Bench({ draft, answering, to }: { draft: Draft; answering: Draft | Version; to: string }) {
  const [id, setID] = useState<string>();
  const { run, busy, error } = useAction();
  const { ask, hops } = useRun(id);
  const send = submits((field) =>
    run(async () => setID((await post<Ask>("asks", { text: `@${to} ${field("words")}`, kind: "thought" })).id)),
  );
  return (
    <section class="card stack" aria-label="In the hull">
      <Hull graph={(id ? answering : draft).template.graph} ask={ask} hops={hops} />
      {to ? (
        <form class="fields" onSubmit={send}>
          <label class="wide">
            Ask {to}
            <input name="words" required autocomplete="off" />
          </label>
          <button type="submit" aria-disabled={busy}>
            Ask
          </button>
        </form>
      ) : (
        <p class="quiet">Once it has been put to work, you can ask it here and see its hops.</p>
      )}
      <Failure error={error} />
      <Hops hops={hops} />
      {ask && <Exchange ask={ask} streams={ask.status === "working"} holdPlace={ask.status === "held" ? "bench" : undefined} />}
    </section>
  );
}
