import type { Body, ListCallsResponse, Mind, Person, Server, Toolset } from "./door/types";
import { useAll, useDoor } from "./door/use";
import { useHere } from "./here";
import { href } from "./route";

/** The way to a cell's first governed call, for those who govern, until it has made one. */
export function FirstSteps() {
  const { governs } = useHere();
  const { data } = useDoor<ListCallsResponse>(governs ? "calls?page_size=1" : undefined, "tool hold");
  return data?.calls.length === 0 ? <Steps /> : null;
}

function Steps() {
  const people = useAll<Person>("people", "person");
  const servers = useAll<Server>("servers", "server");
  const minds = useAll<Mind>("minds", "mind");
  const bodies = useAll<Body>("bodies", "body");
  const toolsets = useAll<Toolset>("toolsets", "toolset");
  if (!people || !servers || !minds || !bodies || !toolsets) return null;

  const agent = bodies.find(({ built_in, tools }) => !built_in && tools.some((tool) => tool.includes("/")));
  const served = toolsets.length > 0;
  const steps = [
    {
      done: people.some(({ role, status }) => role === "owner" && status === "enrolled"),
      link: <a href={href("house", "people")}>Enrol the name owner</a>,
      rest: ". Grave acts take a passkey, or the code of an authenticator.",
    },
    {
      done: servers.some(({ rung }) => rung !== "retired"),
      link: <a href={href("house", "shelf")}>Add an MCP server</a>,
      rest: ", whose tools are what the cell governs.",
    },
    {
      done: served || minds.length > 0,
      link: <a href={href("house", "minds")}>Add a model</a>,
      rest: (
        <>
          . Or, for an agent that you already run, <a href={href("house", "toolsets")}>add a toolset</a>.
        </>
      ),
    },
    { done: served || agent, link: <a href={href("house", "crew")}>Add an agent</a>, rest: " that may call those tools." },
    {
      done: false,
      link: agent ? <a href={href("chat", "new")}>Ask {agent.name} to use a tool</a> : "Have your agent call a tool",
      rest: ", and say Yes when the call holds.",
    },
  ];
  const next = steps.findIndex(({ done }) => !done);
  return (
    <section class="card steps" aria-label="First steps">
      <p class="label">
        To a first governed call: step {next + 1} of {steps.length}
      </p>
      <p>
        {steps[next]?.link}
        {steps[next]?.rest}
      </p>
      <p class="quiet">
        <a href={href("house", "manifest")}>A manifest</a> can set up a whole cell at once.
      </p>
    </section>
  );
}
