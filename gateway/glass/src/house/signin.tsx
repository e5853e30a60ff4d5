import type { GetSignInResponse, SetSignInRequest } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { askFor, Holding } from "../holds/filed";
import { Copyable } from "../parts/copy";
import { Field, type Fields, Form } from "../parts/form";
import { Row, Waiting } from "../parts/parts";

export function SignIn() {
  const { governs } = useHere();
  const { data, error } = useDoor<GetSignInResponse>(governs ? "sign-in" : undefined, "sign-in");
  if (!governs) return <p class="quiet">Only those who govern see how people sign in.</p>;
  if (!data) return <Waiting error={error} />;
  const { entry, words, redirect_uris } = data;
  return (
    <>
      {entry ? (
        <ul class="rows">
          <Row name={entry.issuer} states={[data.error && "unhealthy"]}>
            <p>{words}</p>
            {data.error && <p>It is failing: {data.error}</p>}
            <Holding door="sign-in:remove">Take away</Holding>
          </Row>
        </ul>
      ) : (
        <p class="quiet">Nobody signs in with a company’s provider yet.</p>
      )}
      {redirect_uris.length ? (
        <>
          <p>Register with the provider each of these redirect URIs at which people open this page.</p>
          <Copyable label="the redirect URIs" text={redirect_uris.join("\n")} />
        </>
      ) : (
        <p class="note">No browser could come back from a provider. Give the nodes an https public URL.</p>
      )}
      <SetProvider key={words} was={entry ?? undefined} />
    </>
  );
}

/** Groups are written as the command takes them: NAME@LEVEL=VALUE, one to a line. */
const writeGroups = (was?: SetSignInRequest) =>
  was?.groups?.map(({ name, scope, value }) => `${name}${scope && `@${scope}`}${value === name ? "" : `=${value}`}`).join("\n");

const readGroups = (text: string) =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [, name, scope, value] = (/^([^@=]*)(?:@([^=]*))?(?:=(.*))?/.exec(line) ?? []).map((part) => part?.trim());
      return { name, scope, value };
    });

function SetProvider({ was }: { was?: SetSignInRequest }) {
  const send = (field: Fields) => {
    const typed = ["issuer", "client_id", "client_secret_env", "name_claim", "groups_claim"].map((name) => [name, field(name)]);
    return askFor("sign-in", { ...was, ...Object.fromEntries(typed), groups: readGroups(field("groups")) });
  };
  return (
    <Form title="Name the provider" about="Any OpenID Connect provider that gives refresh tokens. This is grave." verb="Set it" send={send}>
      <Field label="Issuer" name="issuer" required wide placeholder="https://login.example.com" defaultValue={was?.issuer} />
      <Field label="Client id" name="client_id" required defaultValue={was?.client_id} />
      <Field label="Variable with the client’s secret" name="client_secret_env" defaultValue={was?.client_secret_env} />
      <Field label="Claim with the name" name="name_claim" placeholder="preferred_username" defaultValue={was?.name_claim} />
      <Field label="Claim with the groups" name="groups_claim" placeholder="groups" defaultValue={was?.groups_claim} />
      <label class="whole">
        Groups, one to a line, as name@level=what the provider calls it
        <textarea
          name="groups"
          rows={4}
          required
          spellcheck={false}
          placeholder={"staff@universe\nfinance=Accounts Payable"}
          defaultValue={writeGroups(was)}
        />
      </label>
    </Form>
  );
}
