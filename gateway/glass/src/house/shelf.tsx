import type { Server, Tool } from "../door/types";
import { useList } from "../door/use";
import { Paged, Row } from "../parts/parts";
import { brief } from "../parts/words";
import { href } from "../route";

/** Says where a server or a mind is: at a URL, or at the one that a variable has. */
export const where = (url: string, variable: string) => (variable ? `the URL in $${variable}` : url);

export function Shelf() {
  const servers = useList<Server>("servers", "servers", "server");
  const tools = useList<Tool>("tools", "tools", "server tool");
  return (
    <>
      <h2>MCP servers</h2>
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
            {page.map(({ name, rung, why, url, url_env, command }) => (
              <Row key={name} name={name} states={[rung]}>
                <p>{where(url, url_env) || command.join(" ")}</p>
                <p>{why}</p>
              </Row>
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
