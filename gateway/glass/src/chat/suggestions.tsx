import { useHere } from "../here";

/** First things to say. Each works in a new cell, with no model. */
export function Suggestions({ say }: { say: (text: string) => void }) {
  const { cell, seat } = useHere();
  const peer = cell.peers.find(({ state }) => state === "up");
  const librarian = peer ? `librarian@${peer.name}` : "librarian";
  const floor = /\/f:([^/]+)/.exec(seat.scope)?.[1];
  const suggestions = [
    ["Hear it back", "echo, hello"],
    [peer ? "Tell another cell" : "Keep a note", `${librarian}, remember that the weather in Oslo is 4 °C and raining`],
    ["Then ask for it", `${librarian}, what is the weather?`],
    ["See an act wait for your Yes", floor ? `open room studio on floor ${floor}` : "open floor studio"],
    ["Stand an intention", "echo, every hour, say that all is well"],
    ["Learn what can be said", "help"],
  ] as const;
  return (
    <div class="welcome">
      <h2>What would you like of cell {cell.name}?</h2>
      <p class="quiet">Ask in plain words. Anything with consequences waits for a person’s Yes.</p>
      <div class="suggestions">
        {suggestions.map(([does, text]) => (
          <button key={does} type="button" onClick={() => say(text)}>
            <span class="label">{does}</span>
            {text}
          </button>
        ))}
      </div>
    </div>
  );
}
