import { Field, type Fields, namesIn } from "../parts/form";

/** Who must say Yes, as a level and a server both have it. */
type Rule = { approvers: string[]; quorum: number; four_eyes: boolean };

export function ApproverFields({ label, was }: { label: string; was: Rule }) {
  return (
    <>
      <Field label={label} name="approvers" defaultValue={was.approvers.join(", ")} placeholder="the asker’s, or a master’s" wide />
      <Field
        label="How many of them"
        name="quorum"
        type="number"
        min="1"
        defaultValue={was.quorum ? String(was.quorum) : ""}
        placeholder="1"
      />
      <label class="tick">
        <input type="checkbox" name="four_eyes" defaultChecked={was.four_eyes} />
        Never the asker’s
      </label>
    </>
  );
}

export const readApprovers = (field: Fields): Rule => ({
  approvers: namesIn(field("approvers")),
  quorum: Number(field("quorum")),
  four_eyes: Boolean(field("four_eyes")),
});
