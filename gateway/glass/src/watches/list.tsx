import type { Red, Remedy, Watch } from "../door/types";
import { useHere } from "../here";
import { Holding } from "../holds/filed";
import { Act } from "../parts/button";
import { Row, Status, When } from "../parts/parts";
import { sentence } from "../parts/words";
import { href } from "../route";

export function WatchRow({ watch }: { watch: Watch }) {
  const { governs } = useHere();
  const { name, metric, comparison, threshold, grace, reds, remedies } = watch;
  // A red that was tried again has several remedies, of which the newest tells of it.
  const newest = remedies.filter((remedy) => remedy === remedies.find(({ marker }) => marker === remedy.marker));
  const past = newest.filter(({ marker }) => !reds.some((red) => red.marker === marker));
  const removal = governs && !watch.built_in && (
    <Holding door={`watches/${name}:remove`} label={`Remove watch ${name}`}>
      Remove
    </Holding>
  );
  return (
    <Row name={name} states={[watch.state]} side={removal}>
      <p>
        {sentence(watch.words.replace(/^unknown: /, ""))} Red when {metric === name ? "" : `${metric} is `}
        {comparison.replace("-", " ")} {threshold}
        {grace !== "0s" && ` for ${Number.parseFloat(grace)} s`}.
      </p>
      {reds.map((red) => (
        <Trouble key={red.marker} watch={name} red={red} remedy={remedies.find(({ marker }) => marker === red.marker)} />
      ))}
      {past.length > 0 && (
        <details>
          <summary>Earlier reds</summary>
          {past.map((remedy) => (
            <Outcome key={remedy.began_at} remedy={remedy} />
          ))}
        </details>
      )}
    </Row>
  );
}

function Trouble({ watch, red, remedy }: { watch: string; red: Red; remedy?: Remedy }) {
  const again = `get watch ${watch} green${red.subject && ` for ${red.subject}`}`;
  return (
    <div class="trouble">
      <div class="line">
        <span class="name">{sentence(red.words)}</span>
        {(!remedy || remedy.words) && (
          <Act door="asks" body={{ text: again }} label={`Try again: ${again}`}>
            Try again
          </Act>
        )}
      </div>
      {remedy ? <Outcome remedy={remedy} /> : <p>Nothing has taken it up.</p>}
    </div>
  );
}

function Outcome({ remedy: { status, words, levers, hold_id, marker, began_at, recovered_at } }: { remedy: Remedy }) {
  return (
    <div class="line outcome">
      <When at={began_at} />
      <Status of={status} />
      <span>
        {words} {status !== "cured" && levers.length > 0 && `Tried: ${levers.join("; ")}.`}
      </span>
      {recovered_at && (
        <span>
          It recovered at <When at={recovered_at} />.
        </span>
      )}
      {hold_id && <a href={href("holds", hold_id)}>Decide its lever</a>}
      <a href={href("analyzer", marker)}>See the chain</a>
    </div>
  );
}
