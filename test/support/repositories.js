// Repositories as a user has them, and a server that git can clone from.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { tempDir } from "./tenax.js";

const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
const SETTINGS = [
  "user.name=Ann",
  "user.email=ann@example.test",
  "init.defaultBranch=main",
  "protocol.file.allow=always",
];
const flags = SETTINGS.flatMap((setting) => ["-c", setting]);

export const git = (cwd, ...args) => String(execFileSync("git", [...flags, ...args], { cwd, env, stdio: "pipe" }));
export const apply = (cwd, input) => execFileSync("git", ["apply"], { cwd, env, input, stdio: "pipe" });

/** Each file is its content, `{ link }`, `{ program }`, or null to delete it. */
export function put(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    if (content !== null) mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true, recursive: true });
    if (typeof content === "string" || Buffer.isBuffer(content)) writeFileSync(path, content);
    else if (content?.program) writeFileSync(path, content.program, { mode: 0o755 });
    else if (content) symlinkSync(content.link, path);
  }
  return root;
}

/** It is removed when the test ends. */
export function folder(files = {}) {
  const root = tempDir();
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return put(root, files);
}

export function repository(committed, uncommitted = {}) {
  const root = folder(committed);
  git(root, "init");
  git(root, "add", "--all", "--force");
  git(root, "commit", "-m", "Begin");
  return put(root, uncommitted);
}

function* walk(root, below = "") {
  for (const name of readdirSync(Buffer.from(`${root}/${below}`, "latin1"), "latin1")) {
    const location = Buffer.from(`${root}/${below}${name}`, "latin1");
    const stats = lstatSync(location);
    yield { path: below + name, location, stats };
    if (stats.isDirectory()) yield* walk(root, `${below}${name}/`);
  }
}

/** Each file's kind and bytes, without git's own. */
export function contents(root) {
  const found = {};
  for (const { path, location, stats } of walk(root)) {
    if (/(^|\/)\.git(\/|$)/.test(path)) continue;
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(location)}`;
    if (stats.isFile()) found[path] = `${stats.mode & 0o100 ? "x " : ""}${readFileSync(location, "latin1")}`;
  }
  return found;
}

/** Differs after any write, or any new hard link, anywhere below `root`. */
export const stamps = (root) => [...walk(root)].map(({ path, stats }) => `${path} ${stats.ctimeMs} ${stats.nlink}`);

/** Serves a repository over git's HTTP protocol. With `login`, as "user:password", it asks for that. */
export async function gitServer(root, { login } = {}) {
  const server = createServer(async (request, response) => {
    if (login && request.headers.authorization !== `Basic ${btoa(login)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    const isListing = request.method === "GET";
    const child = spawn("git", ["upload-pack", "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), root], {
      env,
    });
    child.stdin.on("error", () => {}).end(await buffer(request));
    response.writeHead(200, {
      "content-type": `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}`,
    });
    if (isListing) response.write("001e# service=git-upload-pack\n0000");
    child.stdout.pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}/project.git` };
}
