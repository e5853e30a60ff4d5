// The Markdown lexer takes quadratic time or memory on some texts. Each limit here bounds one such shape.
const longest = 64_000;
const longestWord = 2000;
const mostMarksInAParagraph = 600;
const mostLinesInAParagraph = 1000;
const mostCells = 20_000;
const deepNest = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){10}|^[ \t]{200}/m;

const countOf = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

/** Whether reading a text as Markdown could stall the page. */
export function isTangled(text: string): boolean {
  if (text.length > longest || deepNest.test(text) || text.split(/\s/).some((word) => word.length > longestWord)) return true;
  let cells = 0; // A table's short rows are filled out to its widest.
  return text.split(/\n\r?\n/).some((paragraph) => {
    const lines = paragraph.split(/\r\n?|\n/);
    cells += lines.length * lines.reduce((widest, line) => Math.max(widest, countOf(line, /\|/g)), 0);
    return cells > mostCells || lines.length > mostLinesInAParagraph || countOf(paragraph, /[*_~`[<>\\]/g) > mostMarksInAParagraph;
  });
}
