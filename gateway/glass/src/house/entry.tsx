import { useUnsent } from "../here";
import { askFor } from "../holds/filed";
import { CodeField, Form } from "../parts/form";

/** Makes some lines of YAML the one item of a list, unless they are a list already. */
const asList = (text: string) =>
  /^\s*- /m.test(text.split("\n").find((line) => /^\s*[^\s#]/.test(line)) ?? "") ? text : `- ${text.replaceAll("\n", "\n  ")}`;

/** A form for one entry of a manifest's section. */
export function EntryForm({ title, section, example }: { title: string; section: string; example: string }) {
  const [text, unsent] = useUnsent(section);
  const send = async () => {
    try {
      await askFor("manifest:apply", { manifest: `${section}:\n${asList(text)}` });
    } catch (refusal) {
      // The door counts the section's own line too.
      if (refusal instanceof Error) refusal.message = refusal.message.replace(/\bline (\d+)/g, (_, n) => `line ${n - 1}`);
      throw refusal;
    }
  };
  return (
    <Form title={title} about="It holds for a Yes, and replaces any of its name." verb="Set it" send={send}>
      <CodeField label="Its keys, as in a manifest" rows={6} text={text} placeholder={example} write={(next) => unsent.set(next)} />
    </Form>
  );
}
