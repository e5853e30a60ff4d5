import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSync } from "esbuild";

const contents = `
  import { h } from "preact";
  import { render } from "preact-render-to-string";
  import { Markdown } from "./src/parts/markdown";
  export default (text) => render(h(Markdown, { text }));`;
const [bundle] = buildSync({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, format: "esm", write: false }).outputFiles;
const { default: html } = await import(`data:text/javascript;base64,${Buffer.from(bundle.contents).toString("base64")}`);

const pieces = [
  ..."[]()<>!*_`~\\|#-:\"'& \t\n\0\u202e",
  "\n\n",
  "```",
  "](",
  "![",
  "]: ",
  "[x]",
  "1. ",
  "- [ ] ",
  "> ",
  "a|b\n-|-\n",
  "x",
  "<script>",
  "</script>",
  "<img src=x onerror=alert(1)>",
  "<a href=",
  "<svg onload=",
  "<!--",
  "-->",
  ' onclick="',
  "&#106;",
  "&colon;",
  "javascript:",
  "JaVaScRiPt:",
  "java\tscript:",
  "data:text/html,",
  "vbscript:",
  "file:///",
  "blob:",
  "//",
  "/v1/backup",
  "alert(1)",
  "https://example.com/",
  "http://a.b",
  "www.example.com",
  "mailto:",
  "ada@example.com",
  "[x](",
  "<javascript:alert(1)>",
];

const plain = /^<\/?(div|p|blockquote|pre|ul|ol|li|table|thead|tbody|tr|th|td|strong|em|del|code|a)>$|^<(br|hr)\/>$/;
const withAttributes =
  /^<(div class="markdown"|p class="title"|ol start="\d+"|a href="((?:https?|mailto):[^"]*)" title="\2" target="_blank" rel="noopener noreferrer")>$/;

test("no text yields a script, a handler, an image, or a link that is not http, https or mailto", () => {
  let seed = 1;
  const below = (n) => {
    seed = (seed * 48271) % 2147483647;
    return seed % n;
  };
  let links = 0;
  for (let i = 0; i < 20_000; i++) {
    const text = Array.from({ length: 1 + below(24) }, () => pieces[below(pieces.length)]).join("");
    for (const [tag] of html(text).matchAll(/<(?:"[^"]*"|[^">])*>?/g)) {
      assert.ok(plain.test(tag) || withAttributes.test(tag), `${JSON.stringify(text)} gave ${tag}`);
      links += tag.startsWith("<a ");
    }
  }
  assert.ok(links > 1000, `only ${links} links were made`);
});

test("Markdown is drawn, and what is not Markdown is kept", () => {
  const body = (text) => html(text).slice('<div class="markdown">'.length, -"</div>".length);
  assert.equal(body("**a** `<b>` 1 < 2 & \\*"), "<p><strong>a</strong> <code>&lt;b></code> 1 &lt; 2 &amp; *</p>");
  assert.equal(body("3. a\r\n4. b"), '<ol start="3"><li>a</li><li>b</li></ol>');
  assert.equal(body("![a](x.png) [b](/v1/backup)"), "<p>![a](x.png) [b](/v1/backup)</p>");
  assert.equal(body("2*3*4 in __init__.py, *and* so"), "<p>2*3*4 in __init__.py, <em>and</em> so</p>");
  assert.equal(body("[1]: hello"), "<p>[1]: hello</p>");
  const wideTable = `${"a|".repeat(5000)}\n${"-|".repeat(5000)}\n${"a\n".repeat(2000)}`;
  for (const tangle of [
    wideTable,
    `http://a.b/${")".repeat(60_000)}`,
    `+ + + ${"a\n".repeat(30_000)}`,
    ...["[", "*a ", "> ", "+ ", "1. "].map((piece) => `${piece.repeat(20_000)}a`),
  ])
    assert.equal(body(tangle), `<p>${tangle}</p>`);
});
