import type { Grading, Measurement, Watch } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { Holding } from "../holds/filed";
import { Waiting } from "../parts/parts";
import { capital, sentence, spent, usd } from "../parts/words";

/** It rounds down, so that only a perfect score reads 100%. */
const percent = (share: number) => `${Math.floor(share * 100 + 1e-9)}%`;

export function Measurements({ watches }: { watches: Watch[] }) {
  const { data, error } = useDoor<{ measurements: Measurement[] }>("measurements", "watch grading", 2000);
  if (!data) return <Waiting error={error} />;
  return (
    <>
      <h2>The last 24 hours</h2>
      <ul class="measurements">
        {data.measurements.map(({ name, value, words }) => {
          const red = watches.some((watch) => watch.metric === name && watch.state === "red");
          return (
            <li key={name} class="card">
              <span class="line">
                <span class="name">{capital(name)}</span>
                {red && <span class="status bad">red</span>}
              </span>
              <span class={typeof value === "number" ? "value" : "value quiet"}>
                {typeof value === "number" ? percent(value) : "unknown"}
              </span>
              <span class="quiet">{sentence(words.replace(/^unknown: /, ""))}</span>
            </li>
          );
        })}
      </ul>
      <Grades />
    </>
  );
}

function Grades() {
  const { governs } = useHere();
  const { data } = useDoor<Grading>("grading", "grading");
  if (!data) return null;
  const which = data.one_in > 1 ? `One reply in ${data.one_in}` : "Every reply";
  return (
    <div class="line quiet">
      {data.on
        ? `${which} that a model writes is graded${data.mind && ` by mind ${data.mind}`}, for up to ${usd(data.usd_per_day)} a day. Today: ${spent(data.spend_today)}.`
        : "Trust needs a mind to grade replies, which spends money."}
      {governs && (
        <Holding door="grading" body={{ on: !data.on }}>
          Turn grading {data.on ? "off" : "on"}
        </Holding>
      )}
    </div>
  );
}
