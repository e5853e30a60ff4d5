const mostLines = 500;

const lookOf = (line: string) => (line.startsWith("- ") ? "item" : line.startsWith("  ") ? "beneath" : undefined);

/** A reply of the kernel's, with every character kept. Its lists hang, so that they can be read where lines wrap. */
export function Listing({ text }: { text: string }) {
  const lines = text.split(/(?<=\n)/);
  return (
    <p class="markdown listing">
      {lines.length > mostLines
        ? text
        : lines.map((line, i) => (
            <span key={i} class={lookOf(line)}>
              {line}
            </span>
          ))}
    </p>
  );
}
