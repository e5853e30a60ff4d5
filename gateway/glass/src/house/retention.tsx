import type { Level } from "../door/types";
import { askFor } from "../holds/filed";
import { Field, type Fields, Form, levelName } from "../parts/form";
import { figure } from "../parts/words";

const day = 86_400;
const daysOf = (seconds: string) => Number.parseFloat(seconds) / day;
const kindsOf = ({ keep_words, keep_facts }: Level) => Object.entries({ words: keep_words, facts: keep_facts });

/** How long a level keeps each kind, where it has its own time for that. */
export const describeRetention = (level: Level) =>
  kindsOf(level).flatMap(([kind, kept]) => (kept ? [`${kind} for ${figure(daysOf(kept))} ${daysOf(kept) === 1 ? "day" : "days"}`] : []));

export function SetRetention({ was }: { was: Level }) {
  const send = (field: Fields) => {
    const secondsOf = (kind: string) => (field(kind) ? `${Math.round(Number(field(kind)) * day)}s` : undefined);
    return askFor("levels:retain", { scope: was.scope, words: secondsOf("words"), facts: secondsOf("facts") });
  };
  return (
    <Form
      title={`What ${levelName(was.scope)} keeps`}
      about="Words go first, and then the asks, holds, calls and facts themselves. Keeping either for less long is grave."
      verb="Set it"
      send={send}
      focused
    >
      {kindsOf(was).map(([kind, kept]) => (
        <Field
          key={kind}
          label={`Days to keep ${kind}`}
          name={kind}
          type="number"
          min="0"
          step="any"
          defaultValue={kept ? String(daysOf(kept)) : ""}
          placeholder={was.scope.includes("/") ? "as above it" : "for ever"}
        />
      ))}
    </Form>
  );
}
