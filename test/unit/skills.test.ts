import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { estimateTokens } from "../../src/core/tokens.js";
import { parseSkill } from "../../src/settings/skill-file.js";
import { Skills } from "../../src/settings/skills.js";
import { checkSkills } from "../../src/setup/check-skills.js";
import { copySkill } from "../../src/tools/skills/files.js";
import { SkillSource } from "../../src/tools/skills/source.js";
import type { Tool } from "../../src/tools/tool.js";
import { caller, failure, settingsOf } from "../support/tool-calls.js";

const skill = (name: string, description = `About ${name}.`, body = `Do ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

function shelf(files: Record<string, string | Buffer>, toml = "") {
  const settings = settingsOf(toml);
  const at = (path: string) => join(settings.home.file("skills"), path);
  const put = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  };
  for (const [path, content] of Object.entries(files)) put(path, content);
  const source = new SkillSource(settings);
  const list = (skills = ["*"]) =>
    source.list("task", new AbortController().signal, { skills, mcp: [], knowledge: [] });
  const open = async (maxChars?: number) => caller((await list()).tools[0] as Tool, { settings, maxChars });
  return { at, put, list, open, read: () => new Skills(settings.skillFolders).read() };
}

describe("a SKILL.md", () => {
  const parse = (head: string) => parseSkill("/s/pdf/SKILL.md", `---\n${head}\n---\nBody\n---\nMore`);

  test.each([
    ["description: Use when: it's a PDF", "Use when: it's a PDF"],
    ["description: Use when: asked\n  or when: told\nlicense: MIT", "Use when: asked or when: told"],
    ["description:\n  Use it\n  when: asked", "Use it when: asked"],
    ["description:\u00a0Pasted\nlicense: MIT", "Pasted"],
    ["description: `pdf` files", "`pdf` files"],
    ["description: >-\n  Two\n  lines: here\nargument-hint: [file] [page]", "Two lines: here"],
    ["description: |\n  One\n\n  Two\nmetadata:\n  version: 1.0\nallowed-tools: Bash(git:*) Read", "One Two"],
  ])("loads with %j", (head, description) => {
    expect(parse(`name: pdf\n${head}`)).toMatchObject({ name: "pdf", description, body: "Body\n---\nMore" });
  });

  test.each([
    ["name: other", "other"],
    ["name: PDF Tools", "PDF-Tools"],
    ["name: ../../up", "up"],
    ["name: 周报", "周报"],
    ["license: MIT", "pdf"],
  ])("with %j is called %s, with a warning", (head, name) => {
    expect(parse(`${head}\ndescription: d`)).toMatchObject({
      name,
      warnings: [expect.stringContaining(".md:2: name")],
    });
  });

  test.each([
    ["name: pdf", /SKILL.md:2: description: required/],
    ["name: pdf\ndescription: ' '", /SKILL.md:3: description: is empty/],
    ["name: pdf\ndescription: [a, b]", /SKILL.md:3: description: required, as text/],
    ["name: pdf\ndescription: a: b\nmetadata: {x", /SKILL.md:[45]: /],
    ["name: pdf\nname: again\ndescription: d", /SKILL.md:3: /],
    ["just words", /SKILL.md:2: the front matter must be/],
  ])("is refused with %j", (head, fault) => {
    expect(() => parse(head)).toThrow(fault);
  });
});

describe("the folders", () => {
  test("give nested, linked and oddly saved skills, and name the broken ones", () => {
    const windows = `\ufeff${skill("windows")}`.replaceAll("\n", "\r\n");
    const { at, read } = shelf(
      {
        "repo/.claude/skills/deep/SKILL.md": skill("deep"),
        "repo/node_modules/no/SKILL.md": skill("no"),
        "windows/SKILL.md": windows,
        "windows/examples/SKILL.md": skill("example"),
        "wide/skill.md": Buffer.from(`\ufeff${skill("wide")}`, "utf16le"),
        "broken/SKILL.md": "# No front matter",
        "../elsewhere/SKILL.md": skill("linked"),
        "../team/wide/SKILL.md": skill("wide", "The later one."),
        "../team/own/SKILL.md": skill("own"),
      },
      '[skills]\nfolders = ["team", "absent"]',
    );
    symlinkSync(at("../elsewhere"), at("linked"));
    symlinkSync(at(""), at("repo/loop"));
    const { skills, faults } = read();
    expect(skills.map(({ name, description, body }) => [name, description, body])).toEqual(
      ["deep", "linked", "own", "wide", "windows"].map((name) => [name, `About ${name}.`, `Do ${name}.`]),
    );
    expect(skills.flatMap(({ warnings }) => warnings)).toEqual([
      expect.stringMatching(/team.wide.SKILL.md:1: it is not/),
    ]);
    expect(faults).toEqual([
      expect.stringContaining(`${at("broken/SKILL.md")}:1: `),
      expect.stringMatching(/absent: /),
    ]);
  });

  test("are checked by the doctor", async () => {
    const { at } = shelf({ "old/SKILL.md": Buffer.from(skill("old", "Café"), "latin1"), "bad/SKILL.md": "" });
    expect(await checkSkills({ skillFolders: [at("")] })).toMatchObject([
      { level: "ok", text: "1 skill: old" },
      { level: "warning", text: expect.stringMatching(/old.SKILL.md:3: .*UTF-8/) },
      { level: "problem", text: expect.stringMatching(/bad.SKILL.md:1: /) },
    ]);
  });

  test("are followed as skills come, change, break and go", async () => {
    const { at, put, list } = shelf({});
    const offered = async () => (await list()).tools.map(({ description }) => description).join();
    expect(await list()).toEqual({ tools: [], instructions: [], notices: [] });
    put("a/notes.txt", "");
    expect(await offered()).toBe("");
    put("a/SKILL.md", skill("a", "One."));
    expect(await offered()).toContain("- a: One.");
    put("a/SKILL.md", skill("a", "Two."));
    expect(await offered()).toContain("- a: Two.");
    put("a/SKILL.md", skill("a", ""));
    expect(await list()).toMatchObject({ tools: [], notices: [expect.stringContaining("a/SKILL.md:3: description")] });
    rmSync(at("a"), { recursive: true });
    expect((await list()).notices).toEqual([]);
  });
});

describe("the skill tool", () => {
  test("offers what the profile allows, and no body", async () => {
    const { list } = shelf({
      "ops-a/SKILL.md": skill("ops-a"),
      "ops-b/SKILL.md": skill("ops-b", "Deploys.\ndisable-model-invocation: true"),
      "art/SKILL.md": skill("art"),
    });
    expect((await list(["ops-*"])).tools[0]?.description).toMatch(
      /follow it.\n- ops-a: About ops-a.\n\nOnly when the user names them: ops-b$/,
    );
    expect((await list(["none"])).tools).toEqual([]);
  });

  test("names hundreds of skills within a limit, and finds one by words", async () => {
    const many = Array.from({ length: 250 }, (_, n) => [
      `s${n}/SKILL.md`,
      skill(`s${n}`, `${"word ".repeat(80)}k${n}k`),
    ]);
    const { list, open } = shelf(Object.fromEntries(many));
    const description = (await list()).tools[0]?.description ?? "";
    expect(description.match(/^- s\d+: word/gm)).toHaveLength(250);
    expect(estimateTokens(description)).toBeLessThan(6200);
    expect(await (await open()).call({ name: "k77k" })).toEqual(failure(/:\n- s77: word.*k77k$/));
  });

  test("gives a long body whole, in pages", async () => {
    const lines = Array.from({ length: 300 }, (_, n) => `Rule ${n}.`);
    const { call } = await shelf({ "long/SKILL.md": skill("long", "d", lines.join("\n")) }).open(1500);
    const pages = await Promise.all([1, 2, 3].map(async (page) => (await call({ name: "Long", page })).text));
    expect(pages.join("\n").match(/Rule \d+\./g)).toEqual(lines);
    expect(Math.max(...pages.map(({ length }) => length))).toBeLessThanOrEqual(1500);
    expect(pages[0]).toMatch(/page: 2\.\]$/);
    expect(await call({ name: "long", page: 4 })).toEqual(failure(/has 3 pages/));
  });

  test("copies files with their modes, follows no link out, and can be called many times at once", async () => {
    const { at, open } = shelf({
      "a/SKILL.md": skill("a"),
      "a/bin/run": "#!/bin/sh",
      "a/.git/HEAD": "",
      "../private": "x",
    });
    chmodSync(at("a/bin/run"), 0o700);
    symlinkSync("bin/run", at("a/inner"));
    symlinkSync("..", at("a/bin/up"));
    symlinkSync(at("../private"), at("a/outer"));
    symlinkSync("../..", at("a/home"));
    const { call, workspace, notices } = await open();
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => call({ name: "a" })));
    expect(others).toEqual([first, first]);
    expect(first.text).toMatch(/which has: inner, bin\/run\. .*Not copied: home \(a link.*outer \(a link.*Do a\.$/s);
    expect(notices[0]).toContain("outer");
    expect(await workspace.stat(".tenax/skills/a/outer")).toBeUndefined();
    const isExecutable = (path: string) => (statSync(join(workspace.root, ".tenax/skills/a", path)).mode & 0o100) > 0;
    expect(["bin/run", "inner", "SKILL.md"].map(isExecutable)).toEqual([true, true, false]);
  });

  test("leaves out what is over the limits, and brings a changed file", async () => {
    const { at, put, open } = shelf({ "a/SKILL.md": skill("a"), "a/big": "x".repeat(200), "a/c": "1", "a/d": "" });
    const { workspace } = await open();
    const copy = () => copySkill(at("a"), workspace, "to", { entries: 3, bytes: 100 });
    expect(await copy()).toEqual({
      files: ["SKILL.md", "c"],
      leftOut: ["all after the first 3 files and folders", "big (over the limit of 100 B for a skill)"],
    });
    put("a/c", "2");
    await copy();
    expect(readFileSync(join(workspace.root, "to/c"), "utf8")).toBe("2");
  });
});

test("a skill outside a folder, and one that a profile names and that is not there, are reported", async () => {
  const { list } = shelf({ "flat.md": skill("flat"), "README.md": "Ours.", "triage/SKILL.md": skill("triage") });
  expect((await list(["triag", "triage"])).notices).toEqual([
    expect.stringMatching(/flat\.md:1: .*flat.SKILL\.md/),
    expect.stringContaining("names the skill triag,"),
  ]);
});
