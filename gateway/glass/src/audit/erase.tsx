import { useState } from "preact/hooks";
import { useHere } from "../here";
import { askFor } from "../holds/filed";
import { Field, type Fields, Form } from "../parts/form";
import { Empty } from "../parts/parts";
import { href } from "../route";

export function Erase() {
  const { governs } = useHere();
  const [asked, setAsked] = useState(0); // A new field forgets the words.
  if (!governs) return <Empty>Only those who govern erase words.</Empty>;
  const send = async (field: Fields) => {
    await askFor("erasures", { words: field("words") });
    setAsked(asked + 1);
  };
  const about = (
    <>
      Every ask, hold, call and note that has them loses its words for good, and the record still verifies. It is grave, and its hold lists
      what would go. To prune what is old, give <a href={href("house")}>a level</a> a retention.
    </>
  );
  return (
    <Form title="Erase words" about={about} verb="Ask to erase them" send={send}>
      <Field key={asked} label="Words" name="words" required placeholder="12 Elm Street" wide />
    </Form>
  );
}
