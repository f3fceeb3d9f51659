// What choosing a default model does to tenax.toml. Nothing here is reached.
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/settings/settings.js";
import { setDefaultModel } from "../../src/setup/default-model.js";
import { listServers } from "../../src/setup/mcp-listing.js";
import { tempDir } from "../support/tenax.js";

const [A, B] = ["http://127.0.0.1:9/a", "http://127.0.0.1:9/b"];
const OLD = `[llm]\nmodel = "old"\nbase_url = "${A}"\napi_key = "key-for-a-0001"\n`;

function homeWith(content, env = {}, name = "tenax.toml") {
  const home = tempDir();
  onTestFinished(() => rmSync(home, { recursive: true }));
  const path = join(home, name);
  writeFileSync(path, content, { mode: 0o644 });
  const load = (more) => loadSettings({ TENAX_HOME: home, ...env, ...more });
  const choose = (choice) => {
    setDefaultModel(load(), { name: "new", ...choice });
    return load().model;
  };
  return { path, load, choose, text: () => readFileSync(path, "utf8") };
}

test("comments and other settings stay, and what belonged to the old endpoint goes", () => {
  const rest = '\n# Limits\n[sandbox]\nmounts = [\n  "/data", # [llm]\n]\n';
  const { choose, text, path } = homeWith(
    `# Mine\n[llm]\nmodel = "old#1" # the cheap one\nbase_url = "${A}"\ntemperature = 0.2\n\n[llm.headers]\nx-key = "for-a"\n${rest}`,
  );
  choose({ address: B, apiKey: "key-for-b-0002" });
  expect(text()).toBe(
    `# Mine\n[llm]\nmodel = "new" # the cheap one\nbase_url = "${B}"\ntemperature = 0.2\napi_key = "key-for-b-0002"\napi_key_env = ""\n\n${rest}`,
  );
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test.each([
  ["UTF-16", (text) => Buffer.from(`\ufeff# 模型\n${text}`.replaceAll("\n", "\r\n"), "utf16le")],
  ["a BOM", (text) => Buffer.from(`\ufeff# 模型\n${text}`)],
  ["GBK", (text) => Buffer.from(`# \xc4\xa3\xd0\xcd\r\n${text.replaceAll("\n", "\r\n")}`, "latin1")],
])("a file in %s stays so", (_, encode) => {
  const { choose, path } = homeWith(encode(OLD));
  choose({ address: A });
  expect(readFileSync(path)).toEqual(encode(OLD.replace("old", "new")));
});

test("a key goes only to the address that it was given for", () => {
  expect(homeWith(OLD).choose({ address: `${A}/` }).apiKey).toBe("key-for-a-0001");
  expect(homeWith(OLD).choose({ address: B }).apiKey).toBeUndefined();
  const env = { OPENAI_API_KEY: "key-of-openai-01", DEEPSEEK_API_KEY: "key-of-deepseek-1" };
  expect(homeWith("", env).choose({ address: B }).apiKey).toBeUndefined();
  expect(homeWith("", env).choose({ address: "api.deepseek.com" })).toMatchObject({ keyVariable: "DEEPSEEK_API_KEY" });
  // Here the variable holds the key of the file's endpoint.
  expect(homeWith(OLD, env).choose({ address: "https://api.openai.com/v1" }).apiKey).toBeUndefined();

  const { choose, load } = homeWith("", env);
  expect(choose({ address: B, apiKey: "key-for-b-0002" }).apiKey).toBe("key-for-b-0002");
  expect(load({ OPENAI_API_KEY: "", OPENAI_BASE_URL: "http://localhost:9" }).model.apiKey).toBeUndefined();
});

test.each([
  [OLD, { TENAX_MODEL: "other" }, /sets TENAX_MODEL, which wins/],
  [OLD, { OPENAI_BASE_URL: A }, /sets OPENAI_BASE_URL, which wins/],
  [`${OLD}[llm.vision]\nmodel = "eyes"\napi_key = "key-for-a-0003"\n`, {}, /\[llm.vision] takes its address/],
  [`${OLD}[roles]\nplan = "old"\n`, {}, /No model named "old"/],
  ['llm = { model = "old", temperature = 1 }\n', {}, /cannot edit/],
])("a choice that would not hold, or would break something, writes nothing: %#", (before, env, cause) => {
  const { choose, text } = homeWith(before, env);
  expect(() => choose({ address: B })).toThrow(cause);
  expect(text()).toBe(before);
});

test("a listed MCP server shows no secret, however short", () => {
  const args = ["--token", "abc", "--db=postgres://me:postgres@db/shop", "Authorization: Bearer xyz", "/notes"];
  const mcpServers = {
    local: { command: "serve", args, env: { REGION: "north" } },
    remote: { url: "https://example.com/s/Zm9vYmFyMTIzNDU2Nzg5MGFi/mcp?k=short", headers: { "X-Team": "blue" } },
  };
  expect(listServers(homeWith(JSON.stringify({ mcpServers }), { PATH: "/bin" }, "mcp.json").load()).servers).toEqual([
    {
      name: "local",
      kind: "command",
      target: 'serve --token [redacted] --db=postgres://[redacted]@db/shop "Authorization: [redacted]" /notes',
      given: ["REGION"],
    },
    { name: "remote", kind: "url", target: "https://example.com/s/[redacted]/mcp?k=[redacted]", given: ["x-team"] },
  ]);
});
