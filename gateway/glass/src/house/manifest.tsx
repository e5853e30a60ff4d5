import { useState } from "preact/hooks";
import { inquire } from "../door/call";
import type { ApplyManifestResponse } from "../door/types";
import { useHere, useUnsent } from "../here";
import { askFor } from "../holds/filed";
import { Do } from "../parts/button";
import { CodeField, FileField, Form, takeFocus } from "../parts/form";
import { Empty, Row, Warnings } from "../parts/parts";
import { count, some } from "../parts/words";

const example =
  "mcp_servers:\n  - {name: bank, url: http://127.0.0.1:9000/mcp}\ncrew:\n  - {name: clerk, prompt: You pay invoices., tools: [bank/pay]}";

/** A manifest is applied only once its changes have been listed, and only as it was when they were. */
export function Manifest() {
  const { governs } = useHere();
  const [manifest, unsent] = useUnsent("manifest");
  const [prune, setPrune] = useState(false);
  const [listed, setListed] = useState<{ manifest: string; prune: boolean; found: ApplyManifestResponse }>();
  if (!governs) return <Empty>Only those who govern apply a manifest.</Empty>;
  const list = async () => {
    setListed(undefined);
    setListed({ manifest, prune, found: await inquire("manifest:apply", { manifest, prune, dry_run: true }) });
  };
  const current = listed?.manifest === manifest && listed.prune === prune;
  return (
    <>
      <Form
        title="Apply a manifest"
        about="YAML or JSON. Nothing changes until you have seen the changes, and said Yes."
        verb="List its changes"
        send={list}
      >
        <CodeField label="Manifest" text={manifest} placeholder={example} rows={8} write={(next) => unsent.set(next)} />
        <FileField label="Open a file" accept=".yaml,.yml,.json" take={([file]) => file && unsent.set(file.text)} />
        <label class="tick">
          <input type="checkbox" checked={prune} onChange={() => setPrune(!prune)} />
          Take away what it leaves out
        </label>
      </Form>
      {current && <Changes found={listed.found} body={{ manifest, prune }} />}
    </>
  );
}

function Changes({ found: { changes, warnings, replay }, body }: { found: ApplyManifestResponse; body: object }) {
  const [applied, setApplied] = useState(false);
  const apply = async () => setApplied(!(await askFor<ApplyManifestResponse>("manifest:apply", body)).hold);
  return (
    <section ref={takeFocus} tabIndex={-1} class="stack" aria-label="Changes">
      <h2>{changes.length ? some(changes.length, "change") : "The cell is as the manifest says"}</h2>
      <ul class="rows">
        {changes.map((change) => (
          <Row key={change.ref + change.words} name={change.ref} states={[change.class]}>
            {change.words}
          </Row>
        ))}
      </ul>
      <Warnings of={warnings} />
      {replay && replay.calls > 0 && (
        <div class="card">
          <p>
            Of the {replay.partial && "newest "}
            {some(replay.calls, "call")} of the past week, {count(replay.changed)} would have gone otherwise.
          </p>
          {replay.shifts.map(({ tool, was, would_be, calls, example }) => (
            <p key={tool + was + would_be} class="quiet">
              {some(calls, "call")} of {tool}: {was} would be {would_be}, such as <code>{example}</code>
            </p>
          ))}
        </div>
      )}
      {changes.length > 0 && !applied && (
        <div class="line">
          <Do look="primary" action={apply}>
            Apply them
          </Do>
        </div>
      )}
      <p role="status">{applied && "It is applied. Nothing in it needed a Yes."}</p>
    </section>
  );
}
