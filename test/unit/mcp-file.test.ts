// biome-ignore-all lint/suspicious/noTemplateCurlyInString: mcp.json has its own ${...}
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createRedactor } from "../../src/core/secrets.js";
import { addEntries, removeEntry } from "../../src/settings/mcp-edit.js";
import { rereadMcpFile } from "../../src/settings/mcp-file.js";
import { loadSettings } from "../../src/settings/settings.js";

const root = mkdtempSync(join(tmpdir(), "tenax-test-"));
afterAll(() => rmSync(root, { recursive: true }));

function save(name, content) {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return path;
}
function load(content, env = {}, name = "mcp.json") {
  const settings = loadSettings({ TENAX_HOME: join(root, "home"), TENAX_MCP_CONFIG: save(name, content), ...env });
  const entries = rereadMcpFile(settings);
  return { settings, ...Object.fromEntries(entries.map(({ name, server, fault }) => [name, server ?? fault])) };
}
const one = (entry, env) => load({ mcpServers: { it: entry, other: { command: "x" } } }, env);
const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "UTF-16 LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16 BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

test.each(Object.entries(ENCODINGS))("Claude Desktop's file, in %s", (_, encode) => {
  const file = {
    globalShortcut: "",
    mcpServers: { 文件: { command: "npx", args: ["-y", "~/文档"], env: { PORT: 80 } } },
  };
  const { 文件, settings } = load(encode(JSON.stringify(file, null, 2)), { PATH: "/bin", OPENAI_API_KEY: "k" });
  expect(文件).toMatchObject({ transport: "stdio", command: "npx", args: ["-y", `${homedir()}/文档`] });
  expect([文件.env, settings.notices]).toEqual([{ PATH: "/bin", PORT: "80" }, []]);
});

test("what is meant for the program itself is left to it", () => {
  const args = ["mcp-remote", "--header", "Authorization:${AUTH_HEADER}", "${DIR}"];
  const bridge = one({ command: "npx", args, env: { AUTH_HEADER: "Bearer abc", DIR: "${DIR}" } }, { DIR: "/data" });
  expect(bridge.it.args).toEqual([...args.slice(0, 3), "/data"]);
  const script = one(
    { command: "/bin/bash", args: ["-c", "for f in ${DIR}/*; do x ${f} ${f%.*}; done"] },
    { DIR: "/data" },
  );
  expect(script.it.args[1]).toBe("for f in /data/*; do x ${f} ${f%.*}; done");
});

test("Cursor's file", () => {
  save("cursor/.env", '# Keys\r\nexport API_KEY="key-from-the-file"\r\nMODE=file\r\n');
  const args = ["${userHome}${/}a", "${workspaceFolder}", "${workspaceFolderBasename}"];
  const mcpServers = {
    local: { command: "x", args, envFile: ".env", env: { MODE: "${env:MODE}" } },
    remote: { url: "https://a.example/mcp", auth: { CLIENT_ID: "${env:MODE}", scopes: ["a", "b"] } },
  };
  const { local, remote, settings } = load({ mcpServers }, { MODE: "own" }, "cursor/.cursor/mcp.json");
  const cwd = join(root, "cursor");
  expect(local).toMatchObject({
    cwd,
    args: [`${homedir()}/a`, cwd, "cursor"],
    env: { API_KEY: "key-from-the-file", MODE: "own" },
  });
  expect(remote).toMatchObject({ transport: "http", oauth: { clientId: "own", scope: "a b" } });
  expect(settings.secrets).toContain("key-from-the-file");
});

const VS_CODE = `"inputs": [{ "id": "gh-pass", "password": true }, { "id": "region", "default": "eu" },],
  /* Ours. */ "servers": { "gh": { "type": "http", "url": "https://\${input:region}.example//mcp", // The key is asked for.
    "headers": { "X-Who": "\${input:gh-pass}", }, }, },`;

test.each([`{${VS_CODE}}`, `{"editor.tabSize": 2, "mcp": {${VS_CODE}}}`])("VS Code's files: %#", (text) => {
  const { gh, settings } = load(text, { TENAX_INPUT_GH_PASS: "typed-by-hand" });
  expect(gh).toMatchObject({ url: "https://eu.example//mcp", headers: { "x-who": "typed-by-hand" } });
  expect([settings.secrets.includes("typed-by-hand"), settings.notices]).toEqual([true, []]);
  expect(load(text).gh).toContain("needs the variable TENAX_INPUT_GH_PASS");
});

test("Claude Code's and OpenManus's files", () => {
  const { it } = one({ type: "sse", url: "${BASE:-http://localhost:8000}/${PART}" }, { PART: "sse" });
  expect(it).toMatchObject({ transport: "sse", url: "http://localhost:8000/sse" });
  const { own } = load({ mcpServers: { own: { type: "stdio", command: "python" } } }, {}, "manus/config/mcp.json");
  expect(own).toMatchObject({ args: [], cwd: join(root, "manus") });
});

test("a server named in the home does not start among Tenax's keys", () => {
  expect(load({ mcpServers: { it: { command: "x" } } }, {}, "home/mcp.json").it.cwd).toBe(join(root, "home/mcp"));
});

test.each([
  [60, 60_000],
  [60_000, 60_000],
])("a timeout of %i is %i ms", (timeout, ms) => expect(one({ command: "x", timeout }).it.timeoutMs).toBe(ms));

test.each([
  ["npx server", "must be an object"],
  [{ command: "x", url: "http://a.example" }, 'either "command" or "url"'],
  [{ type: "ws", url: "ws://a.example" }, 'the type "ws"'],
  [{ type: "sse", command: "x" }, 'needs "url"'],
  [{ url: "localhost:3000/mcp" }, "must begin with http"],
  [{ command: "x", args: "a b" }, "args must be a list"],
  [{ command: "x", Args: ["--read-only"] }, 'Did you mean "args"?'],
  [{ command: "x", disabled: "true" }, "disabled must be true or false"],
  [{ command: "x", envFile: "absent.env" }, "absent.env"],
  [{ command: "x", env: { A: "${UNSET}" } }, "needs the variable UNSET"],
  [{ command: "docker", args: ["-e", "A=${UNSET}"] }, "needs the variable UNSET"],
  [{ command: "x", env: { A: "b\0" } }, "NUL"],
  [{ command: "${config:python.path}" }, "cannot fill in"],
  [{ url: "http://a.example", headers: { A: "b\r\nHost: c" } }, "on one line"],
])("the entry %j is refused, and the others load", (entry, cause) => {
  const { it, other } = one(entry);
  expect([it, other.command]).toEqual([expect.stringContaining(cause), "x"]);
  expect(it).toContain("mcp.json:1: ");
});

test("what would be silently lost is said", () => {
  expect(load('{"mcpServers": {"a": {"command": "x"},\n"a": {"command": "y"}}}').a).toContain(":2: two servers");
  expect(() => load('{"mcpServers": {}, "mcpServers": {}}')).toThrow("there twice");
  expect(() => load('{"mcpServers": {\n"a": {"command": "C:\\Tools"}}}')).toThrow(/:2 is not JSON.*backslash/);
  expect(() => load("{\n  “mcpServers”: {}}")).toThrow(/:2 is not JSON.*U\+201C in column 3/);
  expect(() => load("[".repeat(100_000))).toThrow("nested too deeply");
  expect(load({ mcp_servers: { a: { command: "x" } } }).settings.notices).toEqual([
    expect.stringContaining("Servers go in"),
  ]);
  const others = { command: "x", autoApprove: [], alwaysAllow: [], logFile: "a", gallery: true, version: "1", dev: {} };
  expect(one(others).settings.notices).toHaveLength(6);
});

test("a secret is filled in only toward its hosts", () => {
  const TENAX_CONFIG = save("tenax.toml", '[secrets.CRM]\nvalue = "value-of-crm-key"\nhosts = ["crm.example"]');
  const headers = { Authorization: "Bearer ${secret:CRM}" };
  const entry = (given) => one(given, { TENAX_CONFIG }).it;
  expect(entry({ url: "https://crm.example/mcp", headers }).headers.authorization).toBe("Bearer value-of-crm-key");
  expect(entry({ url: "https://crm.example.org/mcp", headers })).toContain("not bound to crm.example.org:443");
  expect(entry({ command: "x", env: headers })).toContain("only on the way to its hosts");
});

test("keys are masked wherever an entry has them, and ordinary values are not", () => {
  const env = {
    GITHUB_PAT: "hidden-0001",
    DB: "postgres://me:hidden-0002@db/x",
    KEY_PATH: "plain-0001",
    AUTHOR: "plain-0002",
    PGPASSWORD: "postgres",
    APP_CREDENTIALS: root,
  };
  const mcpServers = {
    a: { command: "x", env, args: ["--api-key=hidden-0003", "--token", "hidden-0004", "--dir", "plain-0003"] },
    b: { url: "https://a.example/?apiKey=hidden-0005&v=plain-0004", headers: { Authorization: "Bearer hidden-0006" } },
  };
  const shown = createRedactor(load({ mcpServers }).settings.secrets)(JSON.stringify(mcpServers));
  expect(shown.match(/(hidden|plain)-\d+/g)).toEqual(["plain-0001", "plain-0002", "plain-0003", "plain-0004"]);
  expect(shown).toContain(`"PGPASSWORD":"postgres","APP_CREDENTIALS":"${root}"`);
});

test.each(Object.entries(ENCODINGS))("adding and removing leave the rest of a file in %s as it was", (_, encode) => {
  const original = encode(
    '{\n\t"servers": {\n\t\t// 我的\n\t\t"a": {"command":"x"}, // First.\n\t\t"b": { "command": "y" },\n\t}\n}\n',
  );
  const path = save("edited.json", original);
  addEntries(path, [["new", { command: "z", args: ["1"] }]]);
  expect(Object.keys(load(readFileSync(path)))).toEqual(["settings", "new", "a", "b"]);
  removeEntry(path, ["servers"], "new");
  expect(readFileSync(path)).toEqual(original);
});

test.each([
  ["a", '{"servers": { // One.\n "b": {} // Two.\n}}'],
  ["b", '{"servers": {\n "a": {} // One.\n // Two.\n}}'],
])("removing %s keeps every comment", (name, left) => {
  const path = save("edited.json", '{"servers": {\n "a": {}, // One.\n "b": {} // Two.\n}}');
  removeEntry(path, ["servers"], name);
  expect(readFileSync(path, "utf8")).toBe(left);
});

test("a new file is closed to others", () => {
  const path = join(root, "new/mcp.json");
  addEntries(path, [["a", { command: "x" }]]);
  expect([JSON.parse(readFileSync(path, "utf8")), statSync(path).mode & 0o777]).toEqual([
    { mcpServers: { a: { command: "x" } } },
    0o600,
  ]);
});
