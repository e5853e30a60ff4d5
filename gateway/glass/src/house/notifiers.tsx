import type { Notifier } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { Holding } from "../holds/filed";
import { Row, Waiting } from "../parts/parts";
import { some } from "../parts/words";
import { EntryForm } from "./entry";

export function Notifiers() {
  const { governs } = useHere();
  const { data, error } = useDoor<{ notifiers: Notifier[] }>(governs ? "notifiers" : undefined, "notifier hold watch");
  if (!governs) return <p class="quiet">Only those who govern see where notices go.</p>;
  if (!data) return <Waiting error={error} />;
  return (
    <>
      {data.notifiers.length === 0 && <p class="quiet">Nobody is told of holds by Slack, Teams or mail.</p>}
      <ul class="rows">
        {data.notifiers.map(({ name, kind, words, owed, error: failure }) => (
          <Row key={name} name={name} states={[kind, failure && "unhealthy"]} side={owed > 0 && `${some(owed, "notice")} owed`}>
            <p>{words}</p>
            {failure && <p>Its last attempt failed: {failure}</p>}
            <p class="line levers">
              <Holding door={`notifiers/${encodeURIComponent(name)}:remove`} label={`Take away ${name}`}>
                Take away
              </Holding>
            </p>
          </Row>
        ))}
      </ul>
      <EntryForm
        title="Set a notifier"
        example={"name: finance\nkind: slack\nurl_env: FINANCE_SLACK\npolicies: [large]"}
        section="notifiers"
      />
    </>
  );
}
