import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { splitText } from "../../../src/tools/long-text.js";
import { decodePage } from "../../../src/tools/web/charset.js";
import { readHtml } from "../../../src/tools/web/html.js";

const read = (html) => readHtml(html, "https://site.test/a/b.html");
const PROSE = "A sentence of the article. ".repeat(10).trim();
const MENU = '<a href="/">Home</a> <a href="/about">About</a>';

describe("HTML as Markdown", () => {
  test.each([
    ["headings and paragraphs", "<h2>One\n two</h2><p>a <b>b</b>&nbsp;c<br>d_e*<p>f", "## One two\n\na b c\nd_e*\n\nf"],
    [
      "links",
      '<a href="../c (1)?x=1&amp;y">c </a>d <a href="#top">up</a> <a href="javascript:go()">go</a>',
      "[c](https://site.test/c%20%281%29?x=1&y) d up go",
    ],
    ["a base", '<base href="//cdn.test/x/"><a href=y>y</a>', "[y](https://cdn.test/x/y)"],
    [
      "images",
      '<img src="data:image/png;base64,AAAA" alt=Sunny><img src=p.gif><img src=m.png alt=Map>',
      "Sunny ![Map](https://site.test/a/m.png)",
    ],
    [
      "what is never shown",
      "<style>p{}</style><script>go()</script><!-- x --><p hidden>no</p><svg><title>i</title></svg>yes",
      "yes",
    ],
    ["lists", "<ol start=3><li>a<ul><li>b<li><p>c</ul><li>d</ol>", "3. a\n  - b\n  - c\n4. d"],
    [
      "code",
      '<pre><code class="language-py">if a:\n\n\n    b &lt; 1\n</code></pre><p>Use <code>$&amp;</code>',
      "```py\nif a:\n\n\n    b < 1\n```\n\nUse `$&`",
    ],
    ["highlighted code", "<pre><div>a</div><div> b<br>c</div><button>Copy</button></pre>", "```\na\n b\nc\n```"],
    ["a quotation", "<blockquote><p>a<p>b</blockquote><blockquote> </blockquote>", "> a\n> \n> b"],
    ["numbers that only styles part", "<span>12</span><span>25</span> 10<sup>6</sup> <s>$9</s>", "12 25 10^6 ~~$9~~"],
    [
      "merged and unclosed cells",
      "<table><caption>Week</caption><tr><th>Day<th colspan=2>°C<tr><td rowspan=2><font>Mon<td>1<td>a|b<tr><td><td>2<br>3</table>",
      "Week\n\n| Day | °C | °C |\n| --- | --- | --- |\n| Mon | 1 | a\\|b |\n| Mon |  | 2<br>3 |",
    ],
    [
      "a table inside a layout table",
      "<table><tr><td>Side<td><table><tr><td>a<td>b</table></table>",
      "Side\n\n| a | b |\n| --- | --- |",
    ],
    [
      "an icon in a cell",
      '<table><tr><td>Mon<td><i class=w1 title="Rain"></i></table>',
      "| Mon | Rain |\n| --- | --- |",
    ],
    ["a frame", "<frameset><frame src=main.html name=main></frameset>", "[Frame: main](https://site.test/a/main.html)"],
  ])("%s", (_, html, text) => expect(read(html).text).toBe(text));

  test("menus and banners go, and figures stay wherever they stand", () => {
    const page = read(`<title> The\n week </title><nav>${MENU}</nav><div class="top-menu">${MENU}</div>
      <div id="cookie-banner">We use cookies.</div><article><p>${PROSE}</article>
      <aside><table><tr><td>Mon<td>12</table></aside><div class=sidebar><ul><li>Wind 3</ul></div>
      <div style="display: none"><ul><li>Next week 15</ul></div>
      <nav class=pagination><a href="?p=2">Next</a></nav><footer>All rights reserved</footer>`);
    expect(page).toMatchObject({
      title: "The week",
      text: `${PROSE}\n\n| Mon | 12 |\n| --- | --- |\n\n- Wind 3\n\n- Next week 15\n\n[Next](https://site.test/a/b.html?p=2)`,
    });
  });

  test.each([
    ["hidden until a script has run", `<div hidden id="S:0"><p>${PROSE}<p>${PROSE}</div>`],
    ["in a menu that was never closed", `<nav><p>${PROSE}<p>${PROSE}`],
    ["for readers with no scripts", `<div id=app></div><NOSCRIPT><p>${PROSE}<p>${PROSE}</NOSCRIPT>`],
  ])("content %s is kept", (_, html) => {
    expect(read(`<footer>Legal</footer><h1>Title</h1>${html}`).text).toBe(`# Title\n\n${PROSE}\n\n${PROSE}`);
  });

  test("an index keeps its navigation, but not its hidden text", () => {
    expect(read(`<h1>Docs</h1><nav>${MENU}</nav><p hidden>no`).text).toBe(
      "# Docs\n\n[Home](https://site.test/) [About](https://site.test/about)",
    );
  });

  test.each([
    ['<div id=root></div><script src="app.js"></script>', true],
    ["<noscript>You need to enable JavaScript to run this app.</noscript>", true],
    [`<noscript>Please enable JavaScript for comments.</noscript><script></script><p>${PROSE}`, false],
    ["<p>Short and whole.", false],
  ])("whether %s needs scripts", (html, needed) => expect(read(html).needsScripts).toBe(needed));

  test.each([
    ["0; URL='next.html'", "https://site.test/a/next.html"],
    ["3,/x", "https://site.test/x"],
    ["300; url=/logout", undefined],
    ["5", undefined],
    ["10", undefined],
    ["0;url=b.html", undefined],
    ["0;url=file:///x", undefined],
  ])("a refresh of %s", (content, target) =>
    expect(read(`<meta http-equiv=Refresh content="${content}">`).refresh).toBe(target),
  );

  test("a page too deep or too wide is refused", () => {
    expect(read(`${"<div>".repeat(450)}deep`).text).toBe("deep");
    expect(() => read("<div>".repeat(100_000))).toThrow(/nested more than 500/);
    expect(() => read(`<table><tr>${"<td>a".repeat(3000)}${"<tr><td>a".repeat(3000)}`)).toThrow(/over 2000000 cells/);
  });
});

describe("charsets", () => {
  const simplified =
    "北京本周天气：星期一晴，最高气温十二度，星期二多云转小雨，请注意添加衣物，出门的时候不要忘了带伞。";
  const traditional =
    "台北本週天氣：星期一晴，最高氣溫十二度，星期二多雲轉小雨，請注意添加衣物，出門的時候不要忘了帶傘。";
  const japanese = "東京の今週の天気は、月曜日は晴れ、火曜日はくもりのち雨になるでしょう。かさを忘れないでください。";
  test.each([
    ["GBK by header", simplified, "gbk", "GBK", ""],
    ["GB18030 called GB2312", "朱镕基 𠀀", "gb18030", "", "gb2312"],
    ["GBK undeclared", simplified, "gbk", "", ""],
    ["two characters of GBK undeclared", "北京", "gbk", "", ""],
    ["GBK called UTF-8", simplified, "gbk", "utf-8", "utf-8"],
    ["GBK under a server's default", "北京", "gbk", "ISO-8859-1", "gbk"],
    ["GBK called Latin-1", simplified, "gbk", "ISO-8859-1", ""],
    ["UTF-8 called GBK", simplified, "utf8", "gbk", "gbk"],
    ["Big5 by meta", traditional, "big5", "", "big5"],
    ["Big5 undeclared", traditional, "big5", "", ""],
    ["Big5 called GB2312", traditional, "big5", "gb2312", ""],
    ["Shift_JIS by header", "東京", "shift_jis", "x-sjis", ""],
    ["Shift_JIS undeclared", japanese, "shift_jis", "nonsense", ""],
    ["Windows-1251", "Погода в Москве", "windows-1251", "windows-1251", ""],
    ["Windows-1252 called Latin-1", "“Crème” costs 5 €", "windows-1252", "iso-8859-1", ""],
    ["UTF-16 with a mark", simplified, "utf-16", "gbk", ""],
  ])("%s", async (_, words, encoding, header, meta) => {
    const html = `<html>${meta && `<meta http-equiv="Content-Type" content="text/html; charset=${meta}">`}<p>${words}</p>`;
    expect(await decodePage(iconv.encode(html, encoding), `text/html${header && `; charset=${header}`}`)).toBe(html);
  });

  test("one broken character spoils nothing else", async () => {
    const bytes = Buffer.concat([Buffer.from("天").subarray(0, 2), Buffer.from(`.${simplified}`)]);
    expect(await decodePage(bytes, "text/html")).toBe(`\ufffd.${simplified}`);
  });

  test("bytes that are no text give none", async () => {
    expect(
      await decodePage(Buffer.from([0x7f, 69, 76, 70, 2, 1, 1, 0, 0, 0, 0, 0, 0xb7, 0]), "text/plain"),
    ).toBeUndefined();
  });
});

test("the parts of a text fit, are well formed, and join to the whole", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", " ", "\n", "。", "😀", ". "), maxLength: 200 });
  const holds = (text, size) => {
    const parts = splitText(text, size);
    return parts.join("") === text && parts.every((part) => part.length <= size && part.isWellFormed());
  };
  fc.assert(fc.property(texts, fc.integer({ min: 4, max: 40 }), holds), { seed: 1 });
});
