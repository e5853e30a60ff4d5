import type { Server, Tool } from "../door/types";
import { useList } from "../door/use";
import { Paged, Row } from "../parts/parts";
import { brief } from "../parts/words";
import { href } from "../route";
import { LogIn, LoginOutcome } from "./login";

/** Says where a server or a mind is: at a URL, or at the one that a variable has. */
export const where = (url: string, variable: string) => (variable ? `the URL in $${variable}` : url);

function confinement(sandbox: Server["sandbox"]) {
  if (!sandbox) return "";
  if (sandbox.off) return "It has no sandbox, so it can read the cell’s secret.";
  const list = (paths: string[]) => paths.join(", ") || "nothing";
  return `It reads ${list(sandbox.read)}, writes ${list(sandbox.write)}, and has ${sandbox.network ? "the" : "no"} network.`;
}

function ServerRow({ server }: { server: Server }) {
  const { name, rung, why, url, url_env, command, set_aside, sandbox, oauth, logged_in } = server;
  const takesLogin = oauth ? oauth.grant !== "client_credentials" : logged_in || why.includes("it wants a login");
  return (
    <Row name={name} states={[rung, logged_in ? "logged in" : ""]} side={takesLogin && rung !== "retired" && <LogIn server={name} />}>
      <p>{where(url, url_env) || command.join(" ")}</p>
      <p>{confinement(sandbox) || (oauth?.issuer && `Its tokens come from ${oauth.issuer}.`)}</p>
      <p>{why}</p>
      {set_aside.map((tool) => (
        <p key={tool}>Set aside: {tool}</p>
      ))}
    </Row>
  );
}

export function Shelf() {
  const servers = useList<Server>("servers", "servers", "server");
  const tools = useList<Tool>("tools", "tools", "server tool");
  return (
    <>
      <h2>MCP servers</h2>
      <LoginOutcome />
      <Paged
        list={servers}
        empty={
          <>
            The shelf is empty. A master can say “toolkeeper, add the MCP server at URL” in <a href={href("chat")}>the chat</a>.
          </>
        }
      >
        {(page) => (
          <ul class="rows">
            {page.map((server) => (
              <ServerRow key={server.name} server={server} />
            ))}
          </ul>
        )}
      </Paged>
      <h2>Tools</h2>
      <Paged list={tools} empty="A server’s tools appear here once it has answered.">
        {(page) => (
          <ul class="rows">
            {page.map((tool) => (
              <Row key={tool.name} name={tool.name} states={[tool.class, tool.rung]}>
                {brief(tool.description, 300)}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
