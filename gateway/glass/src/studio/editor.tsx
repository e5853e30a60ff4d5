import { useState } from "preact/hooks";
import { post } from "../door/call";
import { useAction } from "../door/use";
import { Failure } from "../parts/parts";
import { go } from "../route";
import type { Draft } from "./types";

export const starter = `name: greeter
about: greets visitors by name
prompt: You greet each visitor warmly, in one sentence.
cases:
  - name: by name
    ask: I am Ada
    contains: [Ada]
`;

/** A template to change. What has been typed stays until it is saved, whatever lands on the bench meanwhile. */
export function Editor({ text }: { text: string }) {
  const [typed, type] = useState<string>();
  const { run, busy, error } = useAction();
  const save = (event: Event) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const worlds = form.elements.namedItem("worlds") as HTMLInputElement;
    run(async () => {
      const files = Object.fromEntries(await Promise.all([...(worlds.files ?? [])].map(async (file) => [file.name, await file.text()])));
      const draft = await post<Draft>("drafts", { template: typed ?? text, files });
      worlds.value = "";
      type(undefined);
      go("studio", `agent:${draft.name}`);
    });
  };
  return (
    <form class="card stack editor" onSubmit={save}>
      <label>
        Template
        <textarea rows={14} spellcheck={false} value={typed ?? text} onInput={(event) => type(event.currentTarget.value)} />
      </label>
      <div class="fields">
        <label>
          Files of its worlds
          <input name="worlds" type="file" accept=".json,application/json" multiple />
        </label>
        <button type="submit" aria-disabled={busy}>
          Save to the bench
        </button>
        {typed !== undefined && typed !== text && <span class="quiet">Not saved yet</span>}
      </div>
      <Failure error={error} />
    </form>
  );
}
