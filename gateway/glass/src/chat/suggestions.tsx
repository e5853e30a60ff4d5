import { useHere } from "../here";
import { Button } from "../parts/button";
import { FirstSteps } from "../steps";

/** First things to say. Each works in a new cell, with no model. */
function useSuggestions() {
  const { cell, seat } = useHere();
  const peer = cell.peers.find(({ state }) => state === "up");
  const librarian = peer ? `librarian@${peer.name}` : "librarian";
  const floor = /\/f:([^/]+)/.exec(seat.scope)?.[1];
  return [
    ["Hear it back", "echo, hello"],
    [peer ? "Tell another cell" : "Keep a note", `${librarian}, remember that the weather in Oslo is 4 °C and raining`],
    ["Then ask for it", `${librarian}, what is the weather?`],
    ["See an act wait for your Yes", floor ? `open room studio on floor ${floor}` : "open floor studio"],
    ["Stand an intention", "echo, every hour, say that all is well"],
    ["Learn what can be said", "help"],
  ] as const;
}

type Props = { say: (text: string) => void };

/** The next two that have not been said, for someone in their first session. */
export function Further({ say, said }: Props & { said: string[] }) {
  const unsaid = useSuggestions().filter(([, text]) => !said.includes(text));
  if (!unsaid.length) return null;
  return (
    <div class="further">
      <span class="label">Try</span>
      {unsaid.slice(0, 2).map(([does, text]) => (
        <Button key={does} act={() => say(text)}>
          {text}
        </Button>
      ))}
    </div>
  );
}

export function Suggestions({ say }: Props) {
  const { cell } = useHere();
  const suggestions = useSuggestions();
  return (
    <div class="welcome">
      <h2>What would you like of cell {cell.name}?</h2>
      <p class="quiet">Ask in plain words. Anything with consequences waits for a person’s Yes.</p>
      <FirstSteps />
      <div class="suggestions">
        {suggestions.map(([does, text]) => (
          <Button key={does} look="" act={() => say(text)}>
            <span class="label">{does}</span>
            {text}
          </Button>
        ))}
      </div>
    </div>
  );
}
