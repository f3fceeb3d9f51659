import { expect, test } from "vitest";
import { parseSource } from "../../dist/computer/repository/source.js";
import { checkFilesAmong } from "../../dist/core/check-files.js";

const scripts = {
  pretest: "./scripts/prepare.sh",
  test: "npm run unit",
  unit: "node run-all.js",
  start: "node app.js",
};
const before = {
  "package.json": JSON.stringify({ scripts }),
  "scripts/prepare.sh": '# app.js is not run here\n. "$ROOT/scripts/common.sh"',
  Makefile: "check: app.c\n\tcc app.c && sh ci/gate.sh",
};
const found = (check, changed, after = {}) =>
  checkFilesAmong(changed, check, { before: async (path) => before[path], after: async (path) => after[path] });

test.each([
  ["npm test", ["run-all.js", "scripts/prepare.sh", "scripts/common.sh", ".npmrc"], ["app.js", "Makefile"]],
  ["make check", ["Makefile", "ci/gate.sh"], ["app.c", "run-all.js"]],
  ["cd api && python3 -m checks.all", ["checks/all.py", "pyproject.toml", "api/conftest.py"], ["api/main.py"]],
  ["bash 'my check.sh' /workspace/expected.txt", ["my check.sh", "expected.txt"], ["pyproject.toml"]],
  [
    "true",
    ["test/a.js", "a.test.ts", "test.js", "pkg/a_test.go", "test_a.py", "src/MathTest.java", "vitest.config.js"],
    ["latest.js", "contest/a.js", "src/attest.py", "README.md"],
  ],
])("the files that decide %s", async (check, deciding, others) => {
  expect(await found(check, [...deciding, ...others])).toEqual(deciding);
});

test("package.json counts when its scripts change, and not for a new version", async () => {
  const after = (fields) => ({ "package.json": JSON.stringify({ scripts, ...fields }) });
  expect(await found("npm test", ["package.json"], after({ version: "2.0.0" }))).toEqual([]);
  expect(await found("npm test", ["package.json"], after({ scripts: { test: "true" } }))).toEqual(["package.json"]);
  expect(await found("npm test", ["package.json"])).toEqual(["package.json"]);
});

test.each([
  ["git@example.test:team/app.git", { protocol: "ssh", destination: { host: "example.test", port: 22 } }],
  ["ssh://git:secret@example.test:2222/app", { url: "ssh://git@example.test:2222/app", destination: { port: 2222 } }],
  ["https://ann:p%40ss@example.test/app", { url: "https://example.test/app", login: { password: "p@ss" } }],
  ["file:///srv/my%20app", { protocol: "file", url: "/srv/my app" }],
])("the repository %s", (repo, source) => {
  expect(parseSource(repo)).toMatchObject(source);
});

test.each([
  "--upload-pack=true",
  "ext::true",
  "-host:path",
  "ssh://-host/app",
  "relative/folder",
  "file:relative",
  "ftp://ann:hunter2@example.test/app",
  "https://ann:hunter2@example.test:port/app",
  "https://ann:hunter2%0a@example.test/app",
  "https://example.test/app?token=hunter2",
])("%s is refused, and no password is repeated", (repo) => {
  expect(() => parseSource(repo)).toThrow(/^repo: (?!.*hunter2)/);
});
