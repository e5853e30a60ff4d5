import { useState } from "preact/hooks";
import { Exchange } from "../chat/exchange";
import { post } from "../door/call";
import type { Ask, Body, BodyVersion, Draft, Experiment, Template } from "../door/types";
import { useAction, useAll, useDoor, useList } from "../door/use";
import { useHere, within } from "../here";
import { Holding } from "../holds/filed";
import { Act, Button, Sure } from "../parts/button";
import { Field, submits } from "../parts/form";
import { Empty, Failure, Heading, Paged, Row, Status, Waiting, When } from "../parts/parts";
import { some } from "../parts/words";
import { go } from "../route";
import { Editor, Revisions, useEdit } from "./editor";
import { Experiments } from "./experiment";
import { Hops, Hull, useRun } from "./hull";

export function describeDraft({ revision, by, template, standing_version, differs_in }: Draft): string {
  const origin = revision ? `Revision ${revision} by ${by}` : "No draft";
  const beside = differs_in.length
    ? `differs from version ${standing_version} in ${differs_in.join(", ")}`
    : `version ${standing_version} stands`;
  return [origin, some(template?.cases ?? 0, "golden case"), some(template?.worlds ?? 0, "world"), standing_version && beside]
    .filter(Boolean)
    .join(" · ");
}

export function Agent({ name }: { name: string }) {
  const { seat } = useHere();
  const bodies = useAll<Body>("bodies", "body");
  if (!bodies) return <Waiting />;
  const body = bodies.find((one) => one.name === name);
  if (!body || within(body.scope, seat.scope)) return <OwnAgent name={name} body={body} />;
  return (
    <>
      <Heading title={name} about={body.about} />
      <Empty>
        It is seated at {body.scope}, above your level. You can ask it in the chat, but its template and its experiments are for seats
        there.
      </Empty>
    </>
  );
}

/** One agent: its draft, its seat, its experiments and its versions. */
function OwnAgent({ name, body }: { name: string; body?: Body }) {
  const { governs } = useHere();
  const path = encodeURIComponent(name);
  const { data, error } = useDoor<Draft>(`drafts/${path}`, "draft experiment body");
  const draft = error?.status === 404 ? undefined : data;
  const [edit] = useEdit(name);
  if (!draft && !body) return <Waiting error={error} />;

  const benched = draft && draft.revision > 0;
  const changed = benched && (!draft.standing_version || draft.differs_in.length > 0);
  const active = body?.rung === "active";
  const discard = async () => {
    await post(`drafts/${path}:discard`);
    go("studio");
  };
  return (
    <>
      <Heading
        title={name}
        about={[body && `Version ${body.version} at ${body.scope}`, draft && describeDraft(draft)].filter(Boolean).join(" · ")}
      >
        <div class="line">
          <Status of={body?.rung ?? ""} />
          {active && <Act door={`bodies/${path}:runHarness`}>Run the harness</Act>}
          {governs && body && <Holding door={`bodies/${path}:${active ? "rest" : "restore"}`}>{active ? "Rest" : "Restore"}</Holding>}
          {governs && body && body.rung !== "decommissioned" && <Holding door={`bodies/${path}:decommission`}>Decommission</Holding>}
          {governs && benched && (
            <Sure warning="Every revision goes, with any candidate that waits." action={discard}>
              Discard the draft
            </Sure>
          )}
          {(changed || edit) && (
            <Holding door={`drafts/${path}:putToWork`} body={{ revision: draft?.revision }} look="primary" off={Boolean(edit)}>
              {edit ? "Save, to put to work" : "Put to work"}
            </Holding>
          )}
        </div>
      </Heading>
      {draft && (
        <div class="pair tops">
          <div class="stack">
            <Editor draft={draft} />
            <Revisions draft={draft} />
          </div>
          <Bench draft={draft} body={active ? body : undefined} />
        </div>
      )}
      <h2>Experiments</h2>
      <Experiments of={name} />
      <h2>Versions</h2>
      <Versions path={path} />
    </>
  );
}

function Versions({ path }: { path: string }) {
  const { governs } = useHere();
  const versions = useList<BodyVersion>(`bodies/${path}/versions`, "versions", "body experiment", 10);
  return (
    <Paged list={versions} empty="No version has been cut. Put the draft to work.">
      {(all) => (
        <ul class="rows">
          {all.map(({ version, by, at, stands, stood }) => (
            <Row
              key={version}
              name={`Version ${version}`}
              states={[stands ? "standing" : stood ? "stood" : "never stood"]}
              side={
                governs &&
                stood &&
                !stands && (
                  <Holding door={`bodies/${path}:return`} body={{ version }}>
                    Return to {version}
                  </Holding>
                )
              }
            >
              Cut by {by} at <When at={at} />
            </Row>
          ))}
        </ul>
      )}
    </Paged>
  );
}

/** Who takes an ask here: a candidate that waits, or else the version that stands. With neither, there is only the draft to draw. */
function useAnswering(draft: Draft, body?: Body): { to?: string; title: string; template?: Template | null } {
  const waits = draft.experiment_status === "judged";
  const experiment = useDoor<Experiment>(waits ? `experiments/${draft.experiment_id}` : undefined).data;
  const versions = useList<BodyVersion>(body && `bodies/${body.name}/versions`, "versions", "body", 1000).data;
  if (waits) return { to: `exp-${draft.name}-candidate`, title: "The candidate", template: experiment?.template };
  if (!body) return { title: "The draft", template: draft.template };
  const { template } = versions?.find(({ version }) => version === body.version) ?? {};
  return { to: body.name, title: `Version ${body.version}, which stands`, template };
}

function Bench({ draft, body }: { draft: Draft; body?: Body }) {
  const { to, title, template } = useAnswering(draft, body);
  const [asked, setAsked] = useState<{ id: string; of: string }>();
  const { run, busy, error } = useAction();
  const { ask, hops } = useRun(asked?.of === title ? asked.id : undefined);
  const send = submits((field) =>
    run(async () => setAsked({ of: title, id: (await post<Ask>("asks", { text: `@${to} ${field("words")}`, kind: "thought" })).id })),
  );
  const redrawn = template && JSON.stringify(template.graph) !== JSON.stringify(draft.template?.graph);
  return (
    <section class="card stack" aria-label="In the hull">
      <h2>{title}</h2>
      {template && <Hull graph={template.graph} ask={ask} hops={hops} />}
      {to ? (
        <form class="fields" onSubmit={send}>
          <Field label={`Ask ${to}`} name="words" required wide />
          <Button submits look="" off={busy}>
            Ask
          </Button>
        </form>
      ) : (
        <p class="quiet">Once it has been put to work, you can ask it here and see its hops.</p>
      )}
      <Failure error={error} />
      <Hops hops={hops} />
      {ask && <Exchange key={ask.id} ask={ask} streams={ask.status === "working"} />}
      {redrawn && (
        <details>
          <summary>The draft has another graph</summary>
          <Hull graph={draft.template?.graph ?? []} hops={[]} />
        </details>
      )}
    </section>
  );
}
