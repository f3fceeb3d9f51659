import { beforeAll, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { put, repository } from "../support/repositories.js";
import { bash, call } from "../support/scripted-model.js";

const tenax = sharedTenax();

beforeAll(() => {
  put(tenax.home, {
    "skills/greet/SKILL.md": "---\nname: greet\ndescription: Use when: a greeting is due\n---\nRun scripts/hello.\n",
    "skills/greet/scripts/hello": { program: "#!/bin/sh\necho hello from the skill\n" },
    "skills/broken/SKILL.md": "---\nname: broken\ndescription: [a]\n---\n",
    "agents/plain.md": "---\ndescription: Plain.\ntools: [bash]\n---\nWork.\n",
  });
});

const root = [call("skill", { name: "greet" }), bash(".tenax/skills/greet/scripts/hello > out.txt"), "Done."];

test("a skill added to a running server is offered, loaded on demand, and its script runs", async () => {
  const { id, task, requests } = await tenax.run({ root });
  expect(String(requests[0].bytes)).toContain("greet: Use when: a greeting is due");
  expect(String(requests[0].bytes)).not.toContain("scripts/hello");
  expect(requests[1].last).toContain("Run scripts/hello.");
  expect(tenax.read(id, "out.txt")).toBe("hello from the skill\n");
  expect(task).toMatchObject({ files: [{ path: "out.txt" }], used: [{ kind: "skill", id: "greet" }] });
  const notices = (await tenax.events(id)).filter(({ type }) => type === "notice");
  expect(notices.filter(({ data }) => data.text.includes("broken/SKILL.md:3"))).toHaveLength(1);
});

test("its files are in no diff", async () => {
  const { id, task } = await tenax.run({ root }, { repo: repository({ "a.txt": "a\n" }) });
  expect(task.files).toMatchObject([{ path: "out.txt" }]);
  expect(String(Buffer.from(await tenax.client.diff(id))).match(/^diff .*/gm)).toEqual([
    "diff --git a/out.txt b/out.txt",
  ]);
});

test("a profile without the tool is told nothing", async () => {
  const { requests } = await tenax.run({ root: ["Hi."] }, { agent: "plain" });
  expect(String(requests[0].bytes)).not.toContain("a greeting is due");
});

test("skills ls lists the good one, and names the broken one's line", async () => {
  expect(await tenax.cli("skills", "ls")).toEqual({
    code: 1,
    stdout: "greet  Use when: a greeting is due\n",
    stderr: expect.stringMatching(/Warning: \S+greet.SKILL.md:3: .*\nNot loaded: \S+broken.SKILL.md:3: description/),
  });
});
