import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { BUILT_IN_TOOLS } from "../../src/core/agents.js";
import { citedIn, notOpened } from "../../src/core/citations.js";
import { faultOfSchema } from "../../src/settings/output-schema.js";
import { Profiles } from "../../src/settings/profiles.js";
import { loadSettings } from "../../src/settings/settings.js";
import { normalize } from "../../src/tools/browser/actions.js";
import { builtInTools } from "../../src/tools/index.js";
import { tempDir } from "../support/tenax.js";

const SHIPPED = ["browser", "coder", "data", "flink", "general", "monitoring", "research"];

function homeWith(files) {
  const settings = loadSettings({ TENAX_HOME: tempDir(), TENAX_MODEL: "big" });
  onTestFinished(() => rmSync(settings.home.path, { recursive: true }));
  mkdirSync(settings.home.file("agents"));
  const write = (name, content) => writeFileSync(settings.home.file("agents", name), content);
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { settings, write, profiles: new Profiles(settings) };
}

const profile = (head, body = "Be brief.") => `---\ndescription: Helps.\n${head}\n---\n${body}\n`;

test("the shipped profiles load, and general has every built-in tool", () => {
  const { settings, profiles } = homeWith({ "README.md": "Our agents.", ".#lock.md": "" });
  const roster = profiles.read();
  expect(roster.faults).toEqual([]);
  expect(roster.profiles.map(({ name }) => name)).toEqual(SHIPPED);
  for (const { outputSchema = {} } of roster.profiles) expect(faultOfSchema(outputSchema)).toBeUndefined();
  expect(BUILT_IN_TOOLS).toEqual(expect.arrayContaining(builtInTools(settings).map(({ name }) => name)));
  expect(roster.find("general").tools).toEqual([...BUILT_IN_TOOLS, "mcp_*"]);
});

test.each([
  ["plain", (text) => text],
  ["with a byte-order mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["after a blank line", (text) => `\n${text}`],
])("a profile saved %s", (_, save) => {
  const text = profile("tools: sql, bash\nmodel: big\nbudget: {turns: 7}", "查看日志。\n\n---\n\nThen stop.");
  expect(
    homeWith({ "值班.md": save(text) })
      .profiles.read()
      .find("值班"),
  ).toMatchObject({
    prompt: "查看日志。\n\n---\n\nThen stop.",
    tools: ["sql", "bash", "find_tools", "search_history", "terminate"],
    models: { plan: "big", agent: "big" },
    budget: { turns: 7 },
    mcp: [],
    agents: [],
  });
});

test.each([
  ["no front matter", "Be brief.", /x\.md:1: the file must begin with front matter/],
  ["no end to it", "---\ndescription: Helps.\nBe brief.", /x\.md:1: .*no closing line/],
  ["no description", "---\ntools: [bash]\n---\nHi.", /x\.md:2: description: required/],
  ["no prompt", profile("tools: []", ""), /x\.md:4: the prompt is missing/],
  ["a misspelt key", profile("budget: {turns: 3}\ntool: [bash]"), /x\.md:4: tool: .*Did you mean tools\?/],
  ["an unknown mode", profile("mode: fast"), /x\.md:3: mode: .*"plan"/],
  ["an example for a schema", profile("mode: plan\noutput: {cause: text}"), /x\.md:4: output: it sets no rule/],
  ["a bad schema", profile("output:\n  type: text"), /x\.md:3: output: .*type must be/],
  ["a word for a schema", profile("output: json"), /x\.md:3: output: must be a JSON Schema/],
  ["a misspelt tool", profile("tools:\n  - bash\n  - web_serch"), /x\.md:5: .*Did you mean web_search\?/],
  ["an unknown model", profile("models:\n  verify: huge"), /x\.md:4: models.verify: No model named "huge"/],
  ["a bad budget", profile("budget:\n  turns: many"), /x\.md:4: budget.turns/],
  ["a colon in a value", "---\n\nmodel: use: never\n---\nHi.", /x\.md:3: .*in quotes/],
  ["text in GBK", Buffer.from(profile("", "\xb2\xe9\xbf\xb4"), "latin1"), /x\.md:5: .*Save the file as UTF-8/],
  ["another name", profile("name: y"), /x\.md:3: .*Rename it to y\.md/],
])("a profile with %s is reported by file and line, and the others load", (_, text, fault) => {
  const roster = homeWith({ "x.md": text, "fine.md": profile("") }).profiles.read();
  expect(roster.faults).toEqual([expect.stringMatching(fault)]);
  expect(roster.find("x")).toMatch(fault);
  expect(roster.profiles.map(({ name }) => name)).toEqual([...SHIPPED, "fine"]);
});

test("a profile in a folder loads, its description is prose, and an agent that it names must exist", () => {
  const { settings, profiles, write } = homeWith({});
  mkdirSync(settings.home.file("agents", "team"));
  write("team/dba.md", "---\ndescription: On call: issue #12\nagents: [codr, data]\n---\nHi.");
  expect(profiles.read().find("dba").description).toBe("On call: issue #12");
  expect(profiles.read().faults).toEqual([expect.stringMatching(/dba\.md: agents: there is no agent named "codr"/)]);
});

test("a user's file replaces a shipped profile as soon as it is saved, even if it is broken", () => {
  const { profiles, write } = homeWith({});
  expect(profiles.read().find("coder").prompt).toContain("software engineer");
  write("coder.md", profile(""));
  expect(profiles.read().find("coder").prompt).toBe("Be brief.");
  write("coder.md", profile("tools: [bsh]"));
  expect(profiles.read().find("coder")).toContain("cannot be used");
});

test.each([
  ["See [the docs](https://a.example/docs).", ["https://a.example/docs"]],
  ["[https://a.example/1](https://a.example/2)", ["https://a.example/1", "https://a.example/2"]],
  [
    "(https://a.example/wiki/Mercury_(planet)), **https://b.example**.",
    ["https://a.example/wiki/Mercury_(planet)", "https://b.example"],
  ],
  ["来源：https://a.example/x。另见<https://b.example/y?q=1>", ["https://a.example/x", "https://b.example/y?q=1"]],
  ["Call `https://api.example/v1`.\n```\ncurl https://api.example\n```", []],
])("the citations in %j", (text, addresses) => {
  expect(citedIn(text)).toEqual(addresses);
});

test("another spelling of an opened page passes, and another page of its site does not", () => {
  const opened = ["https://www.a.example/docs/", "b.example/%E4%B8%AD?id=1", "https://c.example/x"];
  const same = ["http://a.example/docs#part", "https://b.example/中?id=1&utm_source=x", "https://c.example/x中提到"];
  const other = ["https://a.example/docs/more", "https://a.example", "https://b.example/中?id=2"];
  expect(notOpened([...same, ...other], opened)).toEqual(other);
});

test("only the browser's open has an address, which would count as opened", () => {
  const url = "https://a.example/";
  const kept = ["open", "goto", undefined, "read", "click"].map((action) => normalize({ action, url }).url);
  expect(kept).toEqual([url, url, url, undefined, undefined]);
});
