// Tenax as people get it: away from this checkout, with nothing built or installed.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { testAlone as test } from "../support/fixtures.js";
import { bash } from "../support/scripted-model.js";
import { ROOT, tempDir } from "../support/tenax.js";

const dir = tempDir();
const source = join(dir, "source");
// What `npm test` tells its children about this checkout would mislead another npm.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|NODE_ENV)/.test(name)),
);
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

beforeAll(() => {
  const files = run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(source, file));
  run(source, "git", "init");
  run(source, "git", "add", "--all");
  run(source, "git", "-c", "user.name=Tenax", "-c", "user.email=", "commit", "--message", "Snapshot");
});
afterAll(() => rmSync(dir, { recursive: true }));

async function expectWebPage(server) {
  const [, link] = await server.said(/Web page +(\S+)/);
  const [script] = /\/assets\/[^"]+\.js/.exec(await (await fetch(link)).text());
  expect((await fetch(new URL(script, link))).status).toBe(200);
}

async function expectToWork(tenax, name, from) {
  const project = join(dir, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  run(project, "npm", "install", "--no-audit", "--no-fund", from);
  const { prompt } = tenax.model.script({
    root: [bash("echo $((6 * 7))"), ({ last }) => `It is ${last.split("\n")[0]}.`],
  });
  const result = await tenax.spawn([join(project, "node_modules/.bin/tenax"), "run", prompt], { cwd: project }).done;
  expect(result).toMatchObject({ code: 0, stdout: "It is 42.\n" });
  const server = tenax.spawn([join(project, "node_modules/.bin/tenax"), "serve"], { cwd: project });
  await expectWebPage(server);
  await tenax.kill(server);
  expect(existsSync(join(project, "node_modules/tenax/evals/starter/files.yaml"))).toBe(true);
  const program = 'import("tenax").then(({ TenaxClient }) => console.log(typeof TenaxClient))';
  expect(run(project, process.execPath, "--eval", program)).toBe("function\n");
  return project;
}

/** Each example imports its subpaths from the installed package, and the types hold with no library left unchecked. */
async function expectLibraryToWork(tenax, project) {
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  cpSync(join(project, "node_modules/tenax/examples/library"), project, { recursive: true });
  for (const example of ["client.js", "tool.js", "workflow.js"])
    expect(await tenax.spawn([process.execPath, example], { cwd: project }).done).toMatchObject({ code: 0 });
  cpSync(join(import.meta.dirname, "user.ts"), join(project, "user.ts"));
  const strict = ["--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess", "--skipLibCheck", "false"];
  const tsc = [join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--module", "nodenext", "--types", "node", ...strict];
  expect(await tenax.spawn([...tsc, "user.ts"], { cwd: project }).done).toMatchObject({ code: 0, stdout: "" });
}

test("npm start in a fresh clone serves, and its pack installs and runs a task", async ({ tenax }) => {
  const clone = join(dir, "clone");
  run(dir, "git", "clone", source, clone);
  const server = tenax.spawn(["npm", "start"], { cwd: clone, env: { ...env, ...tenax.env } });
  const [, url] = await server.said(/API +(\S+)/, 600_000);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  await expectWebPage(server);
  await tenax.kill(server);
  const project = await expectToWork(tenax, "packed", join(clone, run(clone, "npm", "pack", "--silent").trim()));
  await expectLibraryToWork(tenax, project);
});

test("it installs from a git URL and runs a task", ({ tenax }) => expectToWork(tenax, "git", `git+file://${source}`));
