import { expect, test } from "vitest";
import { decideOn } from "../../src/activities/approvals.js";
import { describeRule, parseRule } from "../../src/core/approval-rules.js";
import { bash } from "../../src/tools/bash.js";
import { strReplaceEditor } from "../../src/tools/str-replace-editor.js";

function decision(tool, args, { allow = [], ask = [], deny = [], granted = [], approvals, asksFirst }) {
  const rules = { allow: allow.map(parseRule), ask: ask.map(parseRule), deny: deny.map(parseRule) };
  const task = { spec: { approvals }, state: { granted: granted.map(parseRule) } };
  return decideOn(
    { rules, boxes: { computer: { asksFirst } }, machine: () => ({ dirs: { workspace: "/home/w" } }) },
    task,
    tool,
    args,
  );
}
const onCommand = (command, given) => decision(bash, { command }, given).verdict;
const grantsFor = (command, given) => decision(bash, { command }, given).grants.map(describeRule);

const READ_ONLY = { ask: ["bash"], allow: ["bash(git status *)", "bash(ls *)", "bash(echo *)", "bash(grep *)"] };

test.each([
  "git status",
  "ls -l | grep 'a; rm b' && echo \"$HOME\" 2>&1",
  "echo $(ls) >/dev/null # ; rm x",
  "if ls a; then echo yes; fi",
  "grep x <<'END'\n$(rm x)\nEND",
])("every part of %j is allowed", (command) => {
  expect(onCommand(command, READ_ONLY)).toBe("allow");
});

test.each([
  "ls; rm x",
  "ls && rm x",
  "ls & rm x",
  "ls\nrm x",
  "ls | rm x",
  "lsof",
  "echo $(rm x)",
  "echo `rm x`",
  'echo "a $(echo $(rm x))"',
  "echo <(rm x)",
  "echo a > ~/.profile",
  "echo a >& file",
  "(ls; rm x)",
  "grep x <<END\n$(rm x)\nEND",
  "PATH=. ls",
  "PATH=.; ls",
  "for PATH in .; do ls; done",
  "ls () { echo; }",
  `echo \${x:=a}`,
  "echo $((x))",
  "$COMMAND",
  "ls 'unclosed",
])("a part of %j is not", (command) => {
  expect(onCommand(command, READ_ONLY)).toBe("ask");
});

test.each([
  ["ls && git push origin", "deny"],
  ["/usr/bin/git push", "deny"],
  ["A=1 'git' \"push\"", "deny"],
  ["sudo -u me timeout 5 git push", "deny"],
  ["bash -c 'cd x; git push'", "deny"],
  ["echo $(git push)", "deny"],
  ["git -C repo --no-pager push", "deny"],
  ["git commit -m push", "allow"],
  ["git $verb", "ask"],
  ["echo git push | sh", "ask"],
  ["$GIT push", "ask"],
  ["echo git push; git pull", "allow"],
])("with a rule against git push, %j is %s", (command, verdict) => {
  expect(onCommand(command, { deny: ["bash(git push *)"], allow: ["bash"] })).toBe(verdict);
});

test("a denial wins over all, and of ask and allow the longer rule does", () => {
  expect(onCommand("rm x", { deny: ["bash"], allow: ["bash(rm x)"], granted: ["bash"] })).toBe("deny");
  const rules = { allow: ["bash(git *)"], ask: ["bash(git push *)"], asksFirst: true };
  expect(["git log", "git push", "ls"].map((command) => onCommand(command, rules))).toEqual(["allow", "ask", "ask"]);
  expect(onCommand("ls", { allow: ["bash"], approvals: "ask" })).toBe("ask");
});

test.each([
  ["git commit -m x && ls -l > out", { approvals: "ask" }, ["bash(git commit *)", "bash(ls *)", "bash(> out)"]],
  ["sudo make all", { approvals: "ask" }, ["bash(sudo make all)"]],
  ["ls; rm -rf a", { ask: ["bash(rm -rf *)"] }, ["bash(rm -rf *)"]],
  ["sudo rm -rf a", { ask: ["bash(rm -rf *)"] }, ["bash(sudo rm -rf a)"]],
])("always, for %j, allows it and its like", (command, given, granted) => {
  expect(grantsFor(command, given)).toEqual(granted);
  expect(onCommand(command, { ...given, granted })).toBe("allow");
  expect(onCommand(`${command}; rm -rf /`, { ...given, approvals: "ask", granted: ["bash(ls *)"] })).toBe("ask");
});

test("always for a command with a star allows that command alone", () => {
  const state = { granted: decision(bash, { command: "sudo rm a*" }, { approvals: "ask" }).grants };
  const given = { rules: { allow: [], ask: [], deny: [] }, boxes: { computer: {} } };
  const verdictOn = (command) => decideOn(given, { spec: { approvals: "ask" }, state }, bash, { command }).verdict;
  expect(["sudo rm a*", "sudo rm a /"].map(verdictOn)).toEqual(["allow", "ask"]);
});

test("always for a command is no yes to what the settings single out", () => {
  expect(onCommand("rm -rf a", { ask: ["bash(rm -rf *)"], granted: ["bash(rm *)"] })).toBe("ask");
});

test("a rule may name an argument, and a path counts as where it leads", () => {
  const rules = {
    deny: ["str_replace_editor(.env*)"],
    ask: ["str_replace_editor"],
    allow: ["str_replace_editor.path(docs/*)"],
  };
  const verdicts = ["docs/a.md", "a.md", "docs/../.env", "/workspace/.env", "/home/w/.env"].map(
    (path) => decision(strReplaceEditor, { command: "create", path }, rules).verdict,
  );
  expect(verdicts).toEqual(["allow", "ask", "deny", "deny", "deny"]);
});

test("a server's tool asks only if it is destructive, unless a rule says otherwise", () => {
  const tool = { name: "mcp_git_delete", effect: () => "remote", headline: () => "" };
  const destructive = { ...tool, isDestructive: true };
  expect(decision(tool, {}, {}).verdict).toBe("allow");
  expect(decision(destructive, {}, {})).toEqual({ verdict: "ask", grants: [{ tool: tool.name }] });
  const rules = { allow: ["mcp_git_*.repo(mine/*)"] };
  expect(
    [["mine/a"], ["mine/a", "theirs/b"], undefined].map((repo) => decision(destructive, { repo }, rules).verdict),
  ).toEqual(["allow", "ask", "ask"]);
});
