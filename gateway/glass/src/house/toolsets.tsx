import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Level, Time } from "../door/types";
import { useAction, useList } from "../door/use";
import { useHere } from "../here";
import { Copyable } from "../parts/copy";
import { Failure, Paged, Row, submits, When } from "../parts/parts";
import { askFor, Holding } from "../watches/ask";

type Toolset = { name: string; scope: string; tools: string[]; wait: string | null };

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
                  <p class="line">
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
  const { run, busy, error } = useAction();
  const [issued, setIssued] = useState<{ token: string; expires_at: Time }>();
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
            <button type="button" class="small" aria-disabled={busy} onClick={() => run(issue)}>
              Add a token
            </button>
          </p>
        )}
        <Failure error={error} />
      </div>
    </details>
  );
}

function SetToolset({ was }: { was?: Toolset }) {
  const { run, busy, error } = useAction();
  const levels = useList<Level>("levels", "levels", "level", 1000).data?.filter((level) => !level.experiment);
  const send = (field: (name: string) => string) =>
    run(() =>
      askFor("toolsets", {
        name: field("name"),
        scope: field("scope"),
        tools: field("tools")
          .split(/[\s,]+/)
          .filter(Boolean),
        wait: `${field("wait")}s`,
      }),
    );
  if (!levels) return null;
  return (
    <form class="card stack" onSubmit={submits(send)}>
      <h2>{was ? `Change toolset ${was.name}` : "Add a toolset"}</h2>
      <p class="quiet">It holds for a Yes, and replaces any of its name.</p>
      <div class="fields">
        <label>
          Name
          <input name="name" required defaultValue={was?.name} autocapitalize="off" autocomplete="off" />
        </label>
        <label>
          Tools
          <input name="tools" required defaultValue={was?.tools.join(", ")} placeholder="bank/*, ask" autocapitalize="off" />
        </label>
        <label>
          Level
          <select name="scope">
            {levels.map(({ scope }) => (
              <option key={scope} selected={scope === was?.scope}>
                {scope}
              </option>
            ))}
          </select>
        </label>
        <label>
          Seconds to wait for a Yes
          <input
            name="wait"
            type="number"
            required
            min="0"
            max="50"
            step="any"
            defaultValue={String(Number.parseFloat(was?.wait ?? "3"))}
          />
        </label>
        <button type="submit" class="primary" aria-disabled={busy}>
          Set it
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}
