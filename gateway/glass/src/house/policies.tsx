import { useState } from "preact/hooks";
import { post } from "../door/call";
import { useAction, useList } from "../door/use";
import { useHere } from "../here";
import { Failure, Paged, Row, submits } from "../parts/parts";
import { askFor, Holding } from "../watches/ask";
import { EntryForm } from "./entry";

type Policy = { name: string; class: string; words: string; used: string };
type Verdict = { class: string; words: string; policies: { name: string; applies: boolean; why: string }[] };

export function Policies() {
  const { governs } = useHere();
  const list = useList<Policy>("policies", "policies", "policy tool hold");
  return (
    <>
      <Paged list={list} empty="No policies, so each call has its tool’s class.">
        {(policies) => (
          <ul class="rows">
            {policies.map((policy) => (
              <Row key={policy.name} name={policy.name} states={[policy.class]} side={policy.used && `${policy.used} used`}>
                <p>{policy.words}</p>
                {governs && (
                  <Holding door={`policies/${encodeURIComponent(policy.name)}:remove`} label={`Take away ${policy.name}`}>
                    Take away
                  </Holding>
                )}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
      <TryCall />
      {governs && (
        <EntryForm
          title="Set a policy"
          example={"name: large\ntools: [bank/pay]\nwhen: args.usd > 10000\napprovers: [ada, lin]\nquorum: 2"}
          send={(entry) => askFor("manifest:apply", { manifest: `policies:\n${entry}` })}
        />
      )}
    </>
  );
}

function TryCall() {
  const { run, busy, error } = useAction();
  const [verdict, setVerdict] = useState<Verdict>();
  const send = (field: (name: string) => string) =>
    run(async () => {
      setVerdict(undefined);
      setVerdict(await post<Verdict>("policies:test", { tool: field("tool"), arguments: field("arguments") }));
    });
  return (
    <form class="card stack" onSubmit={submits(send)}>
      <h2>Try a call</h2>
      <p class="quiet">It is only weighed, and not made.</p>
      <div class="fields">
        <label>
          Tool
          <input name="tool" required placeholder="bank/pay" autocapitalize="off" />
        </label>
        <label>
          Arguments, as JSON
          <input name="arguments" autocapitalize="off" />
        </label>
        <button type="submit" aria-disabled={busy}>
          Try it
        </button>
      </div>
      <div role="status">
        {verdict && <p>{verdict.words}</p>}
        {verdict?.policies.map(({ name, applies, why }) => (
          <p key={name} class="quiet">
            {name} {applies ? "applies" : "does not apply"}: {why}
          </p>
        ))}
      </div>
      <Failure error={error} />
    </form>
  );
}
