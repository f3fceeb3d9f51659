import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSuite, selectCases } from "../../src/evals/suites/load.js";

const GOOD = "prompt: Go.\nexpect: {answer: done}\n";

function folderWith(files) {
  const root = mkdtempSync(join(tmpdir(), "tenax-suite-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

async function load(files, prepare = (_root) => {}) {
  const root = folderWith(files);
  prepare(root);
  const { cases, faults } = await loadSuite(root);
  const names = cases.map((each) => each.case.name);
  return { root, cases, names, faults: faults.map((fault) => fault.replaceAll(`${root}/`, "")) };
}

const textsOf = (files) => Object.fromEntries(files.map(({ path, base64 }) => [path, atob(base64)]));

test("facts and file texts stay as written, and data keeps its types", async () => {
  const { cases, faults } = await load({
    "a.yaml": `
name: 007
prompt: 1e3
files: {1.10: 1.50, empty.txt: , flag: true}
budget: {turns: 3}
answers: [no, 0x10]
output_schema: {type: object, additionalProperties: false}
recorded: [{tool: sql, arguments: {limit: 5}, result: 2.0, is_error: true}]
expect:
  command: true
  answer: {contains: [1.50, 007, no, 2024-01-02, null, 12345678901234567890], lacks: 0}
  output: {total: 3, ok: true}
  tools: {not_used: web_*}
solution:
  - sleep: {seconds: 2}
  - 4.0
`,
  });
  expect(faults).toEqual([]);
  const { files, ...rest } = cases[0].case;
  expect(textsOf(files)).toEqual({ "1.10": "1.50", "empty.txt": "", flag: "true" });
  expect(rest).toStrictEqual({
    name: "007",
    prompt: "1e3",
    budget: { turns: 3 },
    answers: ["no", "0x10"],
    outputSchema: { type: "object", additionalProperties: false },
    recorded: [{ tool: "sql", arguments: { limit: 5 }, result: "2.0", isError: true }],
    expect: {
      command: "true",
      answer: { contains: ["1.50", "007", "no", "2024-01-02", "null", "12345678901234567890"], lacks: ["0"] },
      output: { total: 3, ok: true },
      tools: { notUsed: ["web_*"] },
    },
  });
  expect(cases[0].solution).toEqual([{ tool: "sleep", arguments: { seconds: 2 } }, "4.0"]);
});

test("a file holds a list, or several documents, and cases may share keys", async () => {
  const { cases, names, faults } = await load({
    "a.yml": "- &base {prompt: Go., budget: {turns: 2}, expect: {answer: 1.0}}\n- {<<: *base, name: second}\n",
    "b.yaml": `# Two cases\n---\n${GOOD}---\nprompt: Go.\nexpct: x\n---\n`,
  });
  expect(names).toEqual(["a-1", "second", "b-1"]);
  expect(cases[1].case).toMatchObject({ budget: { turns: 2 }, expect: { answer: { contains: ["1.0"] } } });
  expect(faults).toEqual([expect.stringContaining("b.yaml:7: expct: there is no such key. Did you mean expect?")]);
});

test("files beside a case are its inputs, and a YAML among them is no case", async () => {
  const { cases, names, faults } = await load({
    "a.yaml": `${GOOD}files: project\nsite: [project, notes.yaml]\n`,
    "b.yaml": `${GOOD}files: {src: {from: project}, x.bin: {base64: AAE=}}\nrecorded: [{tool: sql, result: "", files: [got.yaml]}]`,
    "project/ci.yaml": "{ not: [yaml",
    "project/.env": "A=1",
    "project/.git/HEAD": "x",
    "notes.yaml": "a: 1",
    "got.yaml": "b: 2",
    ".github/ci.yaml": "on: push",
  });
  expect({ names, faults }).toEqual({ names: ["a", "b"], faults: [] });
  expect(textsOf(cases[0].case.files)).toEqual({ ".env": "A=1", "ci.yaml": "{ not: [yaml" });
  expect(Object.keys(textsOf(cases[0].case.site))).toEqual(["project/.env", "project/ci.yaml", "notes.yaml"]);
  expect(textsOf(cases[1].case.files)).toMatchObject({ "src/.env": "A=1", "x.bin": "\0\x01" });
  expect(textsOf(cases[1].case.recorded[0].files)).toEqual({ "got.yaml": "b: 2" });
});

test.each([
  [
    "prompt: Go.\nexpect:\n  status: completed\n  answr: x",
    ":4: expect.answr: there is no such key. Did you mean answer?",
  ],
  ["prompt: Go.\nexpect:\n  tools:\n    notUsed: [x]", ":4: expect.tools.notUsed: there is no such key."],
  ["prompt: Go.", ":1: expect: needs at least one of"],
  ["prompt: Go.\nexpect:\n  answer: {}", ":3: expect.answer: needs at least one of"],
  ["prompt: Go.\nexpect:\n  answer: []", ":3: expect.answer.contains: must not be empty"],
  ["prompt: Go.\nexpect:\n  command:", ":3: expect.command: must not be empty"],
  ["prompt: Go.\nexpect:\n  answer:\n    matches: (", ":4: expect.answer.matches: Invalid regular expression"],
  ["prompt: Go.\nexpect:\n  files: {a: b}", ":3: expect.files: these are put there for `command`"],
  ["prompt: Go.\nexpect: [a", ":2: "],
  [`${GOOD}files:\n  a: b\n  c: {from: absent.csv}`, ":5: cannot read absent.csv (no such file)."],
  [`${GOOD}files:\n  ../a: b`, ':4: "../a" is not a file\'s path inside the workspace.'],
  [`${GOOD}files: .`, ":3: . holds the case itself"],
  [`${GOOD}solution: [{a: {}, b: {}}]`, ":3: solution.0: must be a reply's text, or one call"],
  [`${GOOD}recorded: [{tool: sql, result: r, arguments: &a {a: *a}}]`, ":1: "],
  [`${GOOD}name: a`, ":1: the name a is taken by a.yaml:1."],
  [Buffer.from(`${GOOD}name: caf\xe9`, "latin1"), ":1: the file is not UTF-8."],
  ["# nothing", ":1: there is no case in this file."],
  ["[".repeat(20_000), ":1: "],
])("a broken case is named with its line, and the others load: %#", async (text, fault) => {
  const { names, faults } = await load({ "a.yaml": GOOD, "broken.yaml": text, "c.yaml": GOOD });
  expect(names).toEqual(["a", "c"]);
  expect(faults).toEqual([expect.stringContaining(`broken.yaml${fault}`)]);
});

test("what is too large or endless is refused", async () => {
  const files = {
    "a.yaml": "",
    "b.yaml": `${GOOD}files: [big]`,
    big: "",
    "c.yaml": `${GOOD}files: loop`,
    "loop/a": "",
  };
  const { faults } = await load(files, (root) => {
    truncateSync(join(root, "a.yaml"), 9 * 2 ** 20);
    truncateSync(join(root, "big"), 33 * 2 ** 20);
    symlinkSync(".", join(root, "loop/again"));
  });
  expect(faults).toEqual([
    expect.stringContaining("a.yaml:1: the file is over 8 MiB."),
    "b.yaml:3: the files are over the limit of 1000 files and 32 MiB.",
    "c.yaml:3: cannot read loop (ELOOP).",
  ]);
});

test("UTF-16 with CRLF reads as UTF-8 does", async () => {
  const text = "\ufeffprompt: |\r\n  北京\r\n  上海\r\nexpect: {answer: 是}\r\n";
  const { cases } = await load({ "a.YAML": Buffer.from(text, "utf16le") });
  expect(cases[0].case).toMatchObject({ name: "a", prompt: "北京\n上海\n" });
});

test("cases are chosen by name or tag, and a pattern that fits none is refused", async () => {
  const { cases, root } = await load({ "sum.yaml": `${GOOD}tags: data`, "web-1.yaml": GOOD, "x.yaml": GOOD });
  expect(selectCases(cases, ["web-*", "data"]).map((each) => each.case.name)).toEqual(["sum", "web-1"]);
  expect(() => selectCases(cases, ["data", "wbe"])).toThrow('No case has the name or tag "wbe". The tags are: data.');
  await expect(loadSuite(join(root, "absent"))).rejects.toThrow("no such file or folder");
});

test("a repository that holds its case is refused, because the agent would read the expectations", async () => {
  const { names, faults } = await load({ "evals/a.yaml": `${GOOD}repo: ..`, "evals/b.yaml": `${GOOD}repo: ../shop` });
  expect(names).toEqual(["b"]);
  expect(faults).toEqual([expect.stringMatching(/^evals\/a\.yaml:3: .* holds the case itself/)]);
});

test("a linked folder's cases are in the suite, once", async () => {
  const { names, faults } = await load({ "a.yaml": GOOD }, (root) => {
    symlinkSync(folderWith({ "b.yaml": GOOD }), join(root, "shared"));
    symlinkSync(".", join(root, "again"));
  });
  expect([names, faults]).toEqual([["a", "b"], []]);
});

test("a tool's name or pattern that no tool can have is a fault", async () => {
  const { names, faults } = await load({
    "a.yaml": "prompt: Go.\nexpect:\n  tools:\n    not_used:\n      - Bash\n      - shell*\n",
    "b.yaml": `${GOOD}recorded:\n  - {tool: webfetch, result: x}`,
    "c.yaml": 'prompt: Go.\nexpect: {tools: {used: [bash, web_*, mcp_a_b, "*_send", m*]}}',
  });
  expect(names).toEqual(["c"]);
  expect(faults).toEqual([
    expect.stringMatching(/^a.yaml:5: .*"Bash". Did you mean bash\?; a.yaml:6: .*"shell\*"/),
    expect.stringMatching(/^b.yaml:4: .*Did you mean web_fetch\?/),
  ]);
});

test("a prompt that a comment would cut short is a fault", async () => {
  const prompts = ["fix issue #12 now", '"fix issue #12" # why', "fix C# code\n  # why", "| # why\n    fix #12"];
  const { cases, faults } = await load({
    "a.yaml": prompts.map((prompt) => `- expect: {answer: x}\n  prompt: ${prompt}\n`).join(""),
  });
  expect(cases.map((each) => each.case.prompt.trim())).toEqual(["fix issue #12", "fix C# code", "fix #12"]);
  expect(faults).toEqual([expect.stringMatching(/^a.yaml:2: prompt: .*"#12 now".*in quotes/)]);
});
