import { useState } from "preact/hooks";
import { inquire } from "../door/call";
import type { Policy, TestPolicyResponse } from "../door/types";
import { useList } from "../door/use";
import { useHere, useUnsent } from "../here";
import { Holding } from "../holds/filed";
import { Field, type Fields, Form } from "../parts/form";
import { Empty, Paged, Row } from "../parts/parts";
import { EntryForm } from "./entry";

/** An entry as YAML, with a line for each key. */
const byLines = (entry: string) =>
  Object.entries(JSON.parse(entry))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join("");

export function Policies() {
  const { governs, seat } = useHere();
  const seesAll = !seat.scope.includes("/");
  const list = useList<Policy>(seesAll ? "policies" : undefined, "policies", "policy tool hold");
  const [, unsent] = useUnsent("policies");
  const change = (policy: Policy) => {
    unsent.set(byLines(policy.entry));
    document.querySelector("textarea")?.focus();
  };
  if (!seesAll) return <Empty>Policies are of the whole cell, and your seat is at {seat.scope}.</Empty>;
  return (
    <>
      <Paged list={list} empty="No policies, so each call has its tool’s class.">
        {(policies) => (
          <ul class="rows">
            {policies.map((policy) => (
              <Row key={policy.name} name={policy.name} states={[policy.class]} side={policy.used && `${policy.used} used`}>
                <p>{policy.words}</p>
                {governs && (
                  <p class="line levers">
                    <button type="button" class="small" aria-label={`Change ${policy.name}`} onClick={() => change(policy)}>
                      Change
                    </button>
                    <Holding door={`policies/${encodeURIComponent(policy.name)}:remove`} label={`Take away ${policy.name}`}>
                      Take away
                    </Holding>
                  </p>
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
          section="policies"
          example={"name: large\ntools: [bank/pay]\nwhen: args.usd > 10000\napprovers: [ada, lin]\nquorum: 2"}
        />
      )}
    </>
  );
}

function TryCall() {
  const [verdict, setVerdict] = useState<TestPolicyResponse>();
  const send = async (field: Fields) => {
    setVerdict(undefined);
    setVerdict(await inquire("policies:test", { tool: field("tool"), arguments: field("arguments"), asker: field("asker") }));
  };
  const found = (
    <div role="status">
      {verdict && <p>{verdict.words}</p>}
      {verdict?.policies.map(({ name, applies, why }) => (
        <p key={name} class="quiet">
          {name} {applies ? "applies" : "does not apply"}: {why}
        </p>
      ))}
    </div>
  );
  return (
    <Form title="Try a call" about="It is only weighed, and not made." verb="Try it" send={send} after={found}>
      <Field label="Tool" name="tool" required placeholder="bank/pay" />
      <Field label="Arguments, as JSON" name="arguments" placeholder={'{"to": "elm", "usd": 12000}'} wide />
      <Field label="Asked by" name="asker" placeholder="you" />
    </Form>
  );
}
