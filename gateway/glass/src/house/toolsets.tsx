import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { IssuedSeat, Toolset } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { askFor, Holding } from "../holds/filed";
import { Do } from "../parts/button";
import { Copyable } from "../parts/copy";
import { Field, type Fields, Form, LevelField, namesIn } from "../parts/form";
import { Paged, Row, When } from "../parts/parts";

export function Toolsets() {
  const { governs } = useHere();
  const list = useList<Toolset>("toolsets", "toolsets", "toolset");
  const [changing, change] = useState<Toolset>();
  return (
    <>
      <Paged list={list} empty="No toolsets. One serves some of the shelf as an MCP server, to an agent that you already run.">
        {(toolsets) => (
          <ul class="rows">
            {toolsets.map((set) => (
              <Row key={set.name} name={set.name} side={set.scope}>
                <p>
                  {set.tools.join(", ")} · waits {set.wait} for a Yes
                </p>
                <Connecting set={set} />
                {governs && (
                  <p class="line levers">
                    <button type="button" class="small" aria-label={`Change ${set.name}`} onClick={() => change(set)}>
                      Change
                    </button>
                    <Holding door={`toolsets/${encodeURIComponent(set.name)}:remove`} label={`Take away ${set.name}`}>
                      Take away
                    </Holding>
                  </p>
                )}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      {governs && <SetToolset key={changing?.name} was={changing} />}
    </>
  );
}

/** The block for a client's settings. It has the URL alone, with which a client signs in, until a token is made. */
function Connecting({ set }: { set: Toolset }) {
  const [issued, setIssued] = useState<IssuedSeat>();
  const url = new URL(`mcp/${encodeURIComponent(set.name)}`, document.baseURI).href;
  const server = { type: "http", url, headers: issued && { Authorization: `Bearer ${issued.token}` } };
  const issue = async () => setIssued(await post("tokens", { label: "mcp", grants: ["write"] }));
  return (
    <details>
      <summary>Connect a client</summary>
      <div class="stack">
        <Copyable label={`the block for ${set.name}`} text={JSON.stringify({ mcpServers: { [set.name]: server } }, null, 2)} />
        {issued ? (
          <p>
            The token is shown this once, and can never say Yes. It ends with your seat, <When at={issued.expires_at} />.
          </p>
        ) : (
          <p class="line">
            The client sends you here to consent. If it cannot sign in:
            <Do action={issue}>Add a token</Do>
          </p>
        )}
      </div>
    </details>
  );
}

const send = (field: Fields) =>
  askFor("toolsets", { name: field("name"), scope: field("scope"), tools: namesIn(field("tools")), wait: `${Number(field("wait"))}s` });

function SetToolset({ was }: { was?: Toolset }) {
  const wait = String(Number.parseFloat(was?.wait ?? "3"));
  return (
    <Form
      title={was ? `Change toolset ${was.name}` : "Add a toolset"}
      about="It holds for a Yes, and replaces any of its name."
      verb="Set it"
      send={send}
      focused={Boolean(was)}
    >
      <Field label="Name" name="name" required defaultValue={was?.name} placeholder="desk" />
      <Field label="Tools" name="tools" required defaultValue={was?.tools.join(", ")} placeholder="bank/*, ask" />
      <LevelField was={was?.scope} />
      <Field label="Seconds to wait for a Yes" name="wait" type="number" required min="0" max="50" step="any" defaultValue={wait} />
    </Form>
  );
}
