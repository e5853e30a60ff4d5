import { post } from "../door/call";
import type { Ask, Body, Draft } from "../door/types";
import { useAction, useList } from "../door/use";
import { Button } from "../parts/button";
import { submits } from "../parts/form";
import { Empty, Failure, Heading, Paged, Row, Waiting, When } from "../parts/parts";
import { go, href } from "../route";
import { Agent, describeDraft } from "./agent";
import { Editor } from "./editor";
import { Experiments, ExperimentView } from "./experiment";

/** The Studio, or in it "new", "agent:NAME" or an experiment's id. */
export function Studio({ id }: { id: string }) {
  return (
    <div class="view" key={id}>
      {id && (
        <p>
          <a href={href("studio")}>The Studio</a>
        </p>
      )}
      {!id ? (
        <Overview />
      ) : id === "new" ? (
        <>
          <Heading title="A new draft" about="One entry of a manifest's crew, with golden cases. Nothing runs until it is put to work." />
          <Editor />
        </>
      ) : id.startsWith("agent:") ? (
        <Agent name={id.slice("agent:".length)} />
      ) : (
        <ExperimentView id={id} />
      )}
    </div>
  );
}

const link = (name: string) => <a href={href("studio", `agent:${name}`)}>{name}</a>;

function Overview() {
  const drafts = useList<Draft>("drafts", "drafts", "draft experiment body", 10);
  const { run, busy, error } = useAction();
  const brief = submits((field) =>
    run(async () => go("chat", (await post<Ask>("asks", { text: `workshop, ${field("brief")}`, kind: "thought" })).session)),
  );
  return (
    <>
      <Heading title="Studio" about="An agent is drafted, put to work in an experiment with one Yes, and promoted with a second." />
      <form class="card stack" onSubmit={brief}>
        <div class="fields">
          <label class="wide">
            Brief the workshop
            <input name="brief" required autocomplete="off" placeholder="Make an agent that greets visitors by name" />
          </label>
          <Button submits look="primary" off={busy}>
            Send
          </Button>
          <a class="button" href={href("studio", "new")}>
            Write one by hand
          </a>
        </div>
        <Failure error={error} />
      </form>
      <h2>Bench</h2>
      <Paged list={drafts} empty="The bench is empty. Brief the workshop, or write a draft by hand.">
        {(all) => (
          <ul class="rows">
            {all.map((draft) => (
              <Row
                key={draft.name}
                name={link(draft.name)}
                states={[draft.tried ? draft.experiment_status : "untried"]}
                side={<When at={draft.at} />}
              >
                {describeDraft(draft)}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      <h2>Experiments</h2>
      <Experiments />
      <h2>Seats</h2>
      <Seats />
    </>
  );
}

function Seats() {
  const { data, error } = useList<Body>("bodies", "bodies", "body", 1000);
  const agents = data?.filter((body) => !body.built_in);
  if (!agents) return <Waiting error={error} />;
  if (!agents.length) return <Empty>No agent is seated but the cell's own. Promote one that has been judged.</Empty>;
  return (
    <ul class="rows">
      {agents.map(({ name, rung, version, scope, criticality, classification }) => (
        <Row key={name} name={link(name)} states={[rung]}>
          Version {version} at {scope} · {criticality} · {classification}
        </Row>
      ))}
    </ul>
  );
}
