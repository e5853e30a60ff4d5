import { useAction } from "../door/use";
import { Failure, submits } from "../parts/parts";

/** Makes some lines of YAML the one item of a list, unless they are a list already. */
const asList = (text: string) => (/^\s*- /.test(text) ? text : `  - ${text.trim().replaceAll("\n", "\n    ")}`);

/** A form for one entry of a manifest. send is given it as a list. */
export function EntryForm({ title, example, send }: { title: string; example: string; send: (entry: string) => Promise<void> }) {
  const { run, busy, error } = useAction();
  return (
    <form class="card stack" onSubmit={submits((field) => run(() => send(asList(field("entry")))))}>
      <h2>{title}</h2>
      <p class="quiet">It holds for a Yes, and replaces any of its name.</p>
      <label>
        Its keys, as in a manifest
        <textarea name="entry" rows={6} required placeholder={example} autocapitalize="off" spellcheck={false} />
      </label>
      <div class="line">
        <button type="submit" class="primary" aria-disabled={busy}>
          Set it
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}
