import type { Server } from "../door/types";
import { askFor } from "../holds/filed";
import { Field, type Fields, Form, namesIn } from "../parts/form";
import { ApproverFields, readApprovers } from "./approvers";

/** A command line's words. Quotes keep spaces within one, and nothing else is special. */
const wordsOf = (line: string) =>
  (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
const lineOf = (words: string[]) =>
  words.map((word) => (/^[^\s"']+$/.test(word) ? word : word.includes('"') ? `'${word}'` : `"${word}"`)).join(" ");

/** A server's address as a person types it: a URL, the variable that has one, or a command. */
export const addressOf = ({ url, url_env, command }: Server) => (url_env ? `$${url_env}` : url || lineOf(command));

function readAddress(typed: string): object {
  if (/^\$\w+$/.test(typed)) return { url_env: typed.slice(1) };
  return /^https?:\/\//i.test(typed) ? { url: typed } : { command: wordsOf(typed) };
}

const addressField = (was?: Server) => (
  <Field
    label="Its URL, or its command"
    name="address"
    required
    placeholder="https://example.com/mcp"
    defaultValue={was && addressOf(was)}
    wide
  />
);

function add(field: Fields) {
  const headers_env = field("token") ? { Authorization: field("token") } : {};
  return askFor("servers", { name: field("name"), ...readAddress(field("address")), headers_env });
}

export function AddServer() {
  return (
    <Form
      title="Add an MCP server"
      about="It holds for a Yes. A command is grave, since it runs on the cell’s nodes."
      verb="Add it"
      send={add}
    >
      <Field label="Name" name="name" placeholder="bank" />
      {addressField()}
      <Field label="The variable with its Authorization" name="token" wide />
    </Form>
  );
}

/** Sends only the keys that were changed, so that the rest of its entry stays. A null removes one. */
export function MendServer({ was }: { was: Server }) {
  const send = async (field: Fields) => {
    const moved = field("address") !== addressOf(was) && { url: null, url_env: null, command: null, ...readAddress(field("address")) };
    const given = Object.entries({ ...readApprovers(field), expose: namesIn(field("expose")) });
    const changed = given.filter(([key, value]) => String(value) !== String(was[key as keyof Server]));
    if (!moved && !changed.length) throw new Error("nothing has been changed");
    await askFor(`servers/${was.name}:change`, { set: { ...moved, ...Object.fromEntries(changed) } });
  };
  return (
    <Form
      title={`Change server ${was.name}`}
      about="It holds for a Yes. A manifest can set its other keys."
      verb="Change it"
      send={send}
      focused
    >
      {addressField(was)}
      <ApproverFields label="Whose Yes its calls take" was={was} />
      <Field label="Peers that may call it" name="expose" defaultValue={was.expose.join(", ")} placeholder="none" />
    </Form>
  );
}
