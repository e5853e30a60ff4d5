import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Draft } from "../door/types";
import { useDoor } from "../door/use";
import { useUnsent } from "../here";
import { Do, Sure } from "../parts/button";
import { CodeField, FileField, Form } from "../parts/form";
import { Failure, When } from "../parts/parts";
import { go } from "../route";

const starter = `name: greeter
about: greets visitors by name
prompt: You greet each visitor warmly, in one sentence.
cases:
  - name: by name
    ask: I am Ada
    contains: [Ada]
`;

/** What has been typed and not saved, and the revision that it began from. */
type Edit = { text: string; base: number };

export function useEdit(name: string): [Edit | undefined, (edit?: Edit) => void] {
  const [stored, unsent] = useUnsent(`draft ${name}`);
  return [stored ? JSON.parse(stored) : undefined, (edit) => unsent.set(edit ? JSON.stringify(edit) : "")];
}

export const textOf = (draft: Draft) => draft.source || draft.template?.text || "";

/** A draft to change, or a new one. A save overwrites no revision that its author has not been told of. */
export function Editor({ draft }: { draft?: Draft }) {
  const [edit, setEdit] = useEdit(draft?.name ?? "");
  const [files, setFiles] = useState<Record<string, string>>({});
  const [saved, latest] = [draft ? textOf(draft) : starter, draft?.revision ?? 0];
  const { text, base } = edit ?? { text: saved, base: latest };
  const save = async (over: number) => {
    const renamed = draft && !new RegExp(`name["']?\\s*:\\s*["']?${draft.name}(?![\\w-])`).test(text);
    const { name } = await post<Draft>("drafts", { template: text, files, base_revision: renamed ? 0 : over });
    setFiles({});
    setEdit();
    go("studio", `agent:${name}`);
  };
  const unsaved = edit && (
    <>
      {base !== latest && (
        <div class="note stack">
          <p>
            While you wrote, {draft?.by} saved revision {latest}.
          </p>
          <details>
            <summary>See it</summary>
            <pre>{saved}</pre>
          </details>
          <p>
            <Do action={() => save(latest)}>Save mine after it</Do>
          </p>
        </div>
      )}
      <p class="line quiet">
        Not saved yet.
        <Sure warning="What you have typed is lost." action={async () => setEdit()}>
          Drop my changes
        </Sure>
      </p>
    </>
  );
  return (
    <Form title={latest ? `Revision ${latest}` : "A draft"} verb="Save to the bench" send={() => save(base)} after={unsaved}>
      <CodeField label="Template" text={text} write={(next) => setEdit(next === saved ? undefined : { text: next, base })} />
      <FileField
        label="Files of its worlds"
        accept=".json,application/json"
        multiple
        take={(chosen) => setFiles(Object.fromEntries(chosen.map((file) => [file.name, file.text])))}
      />
      <span class="quiet">{Object.keys(files).join(", ")}</span>
    </Form>
  );
}

/** The earlier revisions that the bench keeps. One can be read, and taken up as the start of the next. */
export function Revisions({ draft }: { draft: Draft }) {
  const [, setEdit] = useEdit(draft.name);
  const [chosen, choose] = useState("");
  const { data: earlier, error } = useDoor<Draft>(chosen && `drafts/${draft.name}?revision=${chosen}`);
  if (draft.revision < 2) return null;
  return (
    <section class="card stack">
      <div class="fields">
        <label>
          An earlier revision
          <select value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
            <option value="">None</option>
            {Array.from({ length: Math.min(draft.revision - 1, 50) }, (_, i) => (
              <option key={i}>{draft.revision - 1 - i}</option>
            ))}
          </select>
        </label>
      </div>
      <Failure error={error} />
      {earlier && (
        <>
          <p class="quiet">
            By {earlier.by}, <When at={earlier.at} />
          </p>
          <pre class="bytes">{textOf(earlier)}</pre>
          <p class="line">
            <Sure
              warning="It replaces what is in the editor."
              action={async () => setEdit({ text: textOf(earlier), base: draft.revision })}
            >
              Edit from this
            </Sure>
          </p>
        </>
      )}
    </section>
  );
}
