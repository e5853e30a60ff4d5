// Markdown from a body, a tool or a peer. The lexer's tokens become elements here, and no
// string is ever parsed as HTML, so what this file does not name cannot appear.
import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { isTangled } from "./tangle";

function safeURL(written: string): string | undefined {
  try {
    const url = new URL(written);
    return ["http:", "https:", "mailto:"].includes(url.protocol) ? url.href : undefined;
  } catch {
    return undefined;
  }
}

/** Whether marks that Markdown reads as emphasis are more likely a part of the text, as in 2*3*4 and __init__.py. */
function isLiteral({ type, raw }: Token, before?: Token): boolean {
  return (type === "em" || type === "strong") && (/^__\w+__$/.test(raw) || /[a-z\d]$/i.test(before?.raw ?? ""));
}

const draw = (tokens: Token[] = []): ComponentChildren =>
  tokens.map((token, i) => (isLiteral(token, tokens[i - 1]) ? token.raw : drawOne(token as MarkedToken)));

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "def":
      return <p>{token.raw.trimEnd()}</p>;
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "heading": // A reply has no place in the page's own outline.
      return <p class="title">{draw(token.tokens)}</p>;
    case "blockquote":
      return <blockquote>{draw(token.tokens)}</blockquote>;
    case "code":
      return <pre>{token.text}</pre>;
    case "hr":
      return <hr />;
    case "list": {
      const items = token.items.map((item) => <li key={item}>{draw(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell) => (
                <th key={cell}>{draw(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((row) => (
              <tr key={row}>
                {row.map((cell) => (
                  <td key={cell}>{draw(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case "strong":
      return <strong>{draw(token.tokens)}</strong>;
    case "em":
      return <em>{draw(token.tokens)}</em>;
    case "del":
      return <del>{draw(token.tokens)}</del>;
    case "codespan":
      return <code>{token.text}</code>;
    case "br":
      return <br />;
    case "link": {
      const url = safeURL(token.href);
      return url ? (
        <a href={url} title={url} target="_blank" rel="noopener noreferrer">
          {draw(token.tokens)}
        </a>
      ) : (
        token.raw
      );
    }
    case "text":
      return token.tokens ? draw(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p>{token.raw.trimEnd()}</p> : token.raw;
    default: // An image among them: to fetch one would tell its host that the reply was read.
      return token.raw;
  }
}

function read(text: string): ComponentChildren {
  try {
    if (!isTangled(text)) return draw(Lexer.lex(text, { gfm: true }));
  } catch {} // It nests too deeply.
  return <p>{text}</p>; // as it was written
}

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{read(text)}</div>, [text]);
}
