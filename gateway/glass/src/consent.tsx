import { useEffect, useState } from "preact/hooks";
import { asRefusal, post, type Refusal } from "./door/call";
import type { ReadConsentResponse as Asked } from "./door/types";
import { useAction } from "./door/use";
import { useHere } from "./here";
import { Deliberate } from "./parts/button";
import { submits } from "./parts/form";
import { Failure, Heading, Waiting } from "./parts/parts";

/** Says where the code will go, which is all that is sure about a client. */
function destination(redirect: string): string {
  const { protocol, host } = new URL(redirect);
  if (protocol === "https:") return host;
  return protocol === "http:" ? `a program on this computer (${host})` : `the application that opens ${protocol} links`;
}

/** Asks a person whether an MCP client may call a toolset for them. Its id is the query of OAuth's request. */
export function Consent({ id }: { id: string }) {
  const { seat } = useHere();
  const { run, busy, error } = useAction();
  const [read, setRead] = useState<{ id: string; asked?: Asked; error?: Refusal }>();
  const request = { query: id, issuer: location.origin };
  useEffect(() => {
    post<Asked>("consents:read", request).then(
      (asked) => setRead({ id, asked }),
      (thrown) => setRead({ id, error: asRefusal(thrown) }),
    );
  }, [id]);
  const asked = read?.id === id ? read.asked : undefined;
  if (!asked) return <Waiting error={read?.error} />;

  const allow = async (code: string) => location.assign((await post<{ url: string }>("consents", { ...request, code })).url);
  return (
    <div class="view narrow">
      <Heading title="Let an agent use your tools?" about="Allow it only if you have just asked that agent to connect to this cell." />
      <form class="card stack" onSubmit={submits((field) => run(() => allow(field("code"))))}>
        <p>
          An agent that calls itself “<bdi>{asked.client_name || "nothing"}</bdi>” asks to use toolset{" "}
          <strong>{asked.toolset?.name}</strong> as {seat.person}. Your answer goes to <strong>{destination(asked.redirect_uri)}</strong>.
        </p>
        <p>
          It could call <code>{asked.toolset?.tools.join(", ")}</code>. Policies and holds apply to each call, and it can never say Yes.
        </p>
        <label>
          Code from your authenticator, to allow it for 30 days and not only while this seat lasts
          <input name="code" autocomplete="one-time-code" inputMode="numeric" />
        </label>
        <Failure error={error} barred="Check the code, and wait for a new one." />
        <div class="line verdicts">
          <Deliberate look="" takesReturn act={() => location.assign(asked.decline_url)}>
            Decline
          </Deliberate>
          <Deliberate submits look="primary" takesReturn off={busy}>
            Allow
          </Deliberate>
        </div>
      </form>
    </div>
  );
}
