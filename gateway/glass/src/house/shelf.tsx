import { useState } from "preact/hooks";
import type { Server, Tool } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { Holding } from "../holds/filed";
import { Paged, Row } from "../parts/parts";
import { brief, series } from "../parts/words";
import { LogIn, LoginOutcome } from "./login";
import { AddServer, MendServer } from "./server";

/** Says where a server or a mind is: at a URL, or at the one that a variable has. */
export const where = (url: string, variable: string) => (variable ? `the URL in $${variable}` : url);

function confinement(sandbox: Server["sandbox"]) {
  if (!sandbox) return "";
  if (sandbox.off) return "It has no sandbox, so it can read the cell’s secret.";
  const list = (paths: string[]) => paths.join(", ") || "nothing";
  return `It reads ${list(sandbox.read)}, writes ${list(sandbox.write)}, and has ${sandbox.network ? "the" : "no"} network.`;
}

function ServerRow({ server, mend }: { server: Server; mend: () => void }) {
  const { governs } = useHere();
  const { name, rung, why, url, url_env, command, set_aside, sandbox, oauth, logged_in, expose } = server;
  const takesLogin = oauth ? oauth.grant !== "client_credentials" : logged_in || why.includes("it wants a login");
  const verb = rung === "retired" ? "Restore" : "Retire";
  return (
    <Row name={name} states={[rung, logged_in ? "logged in" : ""]}>
      <p>{where(url, url_env) || command.join(" ")}</p>
      <p>{confinement(sandbox) || (oauth?.issuer && `Its tokens come from ${oauth.issuer}.`)}</p>
      {expose.length > 0 && <p>Cell {series(expose)} may call its tools.</p>}
      <p>{why}</p>
      {set_aside.map((tool) => (
        <p key={tool}>Set aside: {tool}</p>
      ))}
      {governs && (
        <p class="line levers">
          {takesLogin && rung !== "retired" && <LogIn server={name} />}
          {rung !== "retired" && (
            <button type="button" class="small" aria-label={`Change ${name}`} onClick={mend}>
              Change
            </button>
          )}
          <Holding door={`servers/${name}:${verb.toLowerCase()}`} label={`${verb} ${name}`}>
            {verb}
          </Holding>
        </p>
      )}
    </Row>
  );
}

const classes = ["routine", "consequential", "grave"];

function ToolRow({ tool }: { tool: Tool }) {
  const { governs } = useHere();
  return (
    <Row name={tool.name} states={[tool.class, tool.rung]}>
      <p>{brief(tool.description, 300)}</p>
      {governs && tool.rung !== "retired" && (
        <p class="line levers">
          {classes
            .filter((to) => to !== tool.class)
            .map((to) => (
              <Holding key={to} door="tools:class" body={{ tool: tool.name, class: to }} label={`Make it ${to}: ${tool.name}`}>
                Make it {to}
              </Holding>
            ))}
        </p>
      )}
    </Row>
  );
}

export function Shelf() {
  const { governs } = useHere();
  const servers = useList<Server>("servers", "servers", "server");
  const tools = useList<Tool>("tools", "tools", "server tool");
  const [mending, mend] = useState("");
  const was = servers.data?.find(({ name, rung }) => name === mending && rung !== "retired");
  return (
    <>
      <h2>MCP servers</h2>
      <LoginOutcome />
      <Paged list={servers} empty="The shelf is empty.">
        {(page) => (
          <ul class="rows">
            {page.map((server) => (
              <ServerRow key={server.name} server={server} mend={() => mend(server.name)} />
            ))}
          </ul>
        )}
      </Paged>
      {was && <MendServer key={was.name} was={was} />}
      {governs && <AddServer />}
      <h2>Tools</h2>
      <Paged list={tools} empty="A server’s tools appear here once it has answered.">
        {(page) => (
          <ul class="rows">
            {page.map((tool) => (
              <ToolRow key={tool.name} tool={tool} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
