import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { createRedactor, redactedJson } from "../../src/core/secrets.js";
import { Models } from "../../src/model/models.js";
import { loadSettings } from "../../src/settings/settings.js";
import { tempDir } from "../support/tenax.js";

const home = tempDir();
afterAll(() => rmSync(home, { recursive: true }));

function load(toml, env = {}) {
  writeFileSync(join(home, "tenax.toml"), toml);
  return loadSettings({ TENAX_HOME: home, ...env });
}

const CLEAN = '[llm]\nmodel = "m"\nbase_url = "https://gateway.example/v1"\napi_key = "sk-123"\n';

describe("settings as people save them work like clean ones", () => {
  test.each([
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["no /v1", CLEAN.replace("/v1", "")],
    ["a last slash", CLEAN.replace("/v1", "/v1/")],
    ["the whole route", CLEAN.replace("/v1", "/v1/chat/completions")],
    ["no scheme", CLEAN.replace("https://", "")],
    ["a key with a newline", CLEAN.replace("sk-123", "sk-123\\n")],
  ])("%s", (_, toml) => {
    expect(load(toml).model).toEqual(load(CLEAN).model);
  });

  test("the environment wins, and is trimmed", () => {
    const { model, notices } = load(CLEAN, {
      TENAX_MODEL: "other",
      OPENAI_API_KEY: "sk-env\r\n",
      TENAX_CONTEXT_WINDOW: "8192",
    });
    expect(notices).toEqual([expect.stringContaining("OPENAI_API_KEY is set")]);
    expect(model).toMatchObject({
      name: "other",
      apiKey: "sk-env",
      contextWindow: 8192,
      baseUrl: "https://gateway.example/v1",
    });
  });
});

test.each([
  [undefined, "responses", "https://api.openai.com/v1"],
  ["localhost:11434", "chat", "http://localhost:11434/v1"],
  ["https://api.anthropic.com/v1/", "anthropic", "https://api.anthropic.com"],
  ["https://me.openai.azure.com", "azure", "https://me.openai.azure.com/openai"],
  ["https://me.openai.azure.com/openai/v1/", "chat", "https://me.openai.azure.com/openai/v1"],
  ["bedrock-runtime.us-west-2.amazonaws.com", "bedrock", "https://bedrock-runtime.us-west-2.amazonaws.com"],
  [
    "https://generativelanguage.googleapis.com/v1beta/openai/",
    "chat",
    "https://generativelanguage.googleapis.com/v1beta/openai",
  ],
])("the base URL %s is spoken to in %s", (OPENAI_BASE_URL, protocol, baseUrl) => {
  expect(load("", { TENAX_MODEL: "m", OPENAI_BASE_URL }).model).toMatchObject({ protocol, baseUrl });
});

test.each([
  [
    '# Mine\n[llm]\nmodel = "m"\nbase_ulr = "x"',
    /tenax\.toml:4: there is no setting llm\.base_ulr\. Did you mean base_url\?/,
  ],
  ['[llm]\nmodel = "m"\n\n[llm.big]\napiKey = "x"', /:5: .*llm\.big\.apiKey.*api_key/],
  ["[budgets]\nturns = 3", /:1: .*Did you mean budget\?/],
  ["[budget]\ndollars = 2", /:2: .*There are: turns, tokens, usd, seconds/],
  ['[llm.qwen2.5]\nmodel = "m"', /:1: .*\[llm\."qwen2\.5"\]/],
  ['[llm]\napi_key_env = "sk-secret-123"', /^(?!.*sk-secret).*:2: .*name of a variable/],
  ['model = "m"', /:1: .*Did you mean llm\.model\?/],
  ['[llm]\nmodel = "m"\n[roles]\nplan = { efort = "high" }', /:4: .*Did you mean effort\?/],
  ['[llm.big]\nmodel = "m"\n[roles]\nplan = "bgi"', /:4: No model named "bgi".*Did you mean big\?/],
  ['[limits]\n\nstep_turns = "many"', /:3: limits\.step_turns: .*number/],
  ['[llm]\nmodel = "m"\napi_type = "soap"', /api_type.*one of: chat/],
  ['[llm]\napi_key = "sk-secret-123', /^(?!.*sk-secret).*tenax\.toml:2: /],
])("%j is refused with its place and its fix", (toml, message) => {
  expect(() => load(toml)).toThrow(message);
});

test("a model from the environment does not take the price of the one in the file", () => {
  const toml = `${CLEAN}price = { input = 0, output = 0 }`;
  expect(["m", "dear"].map((TENAX_MODEL) => load(toml, { TENAX_MODEL }).model.price)).toEqual([
    { input: 0, output: 0 },
    undefined,
  ]);
});

test("a named model inherits the endpoint, but no key goes to another host", () => {
  const toml = `${CLEAN}context_window = 9000\n[llm.big]\nmodel = "b"\n[llm.away]\nmodel = "a"\nbase_url = "https://other.example"`;
  const [, big, away] = load(toml).models;
  expect([big.apiKey, big.baseUrl, big.contextWindow, away.apiKey]).toEqual([
    "sk-123",
    "https://gateway.example/v1",
    undefined,
    undefined,
  ]);
});

test.each([
  ['api_type = "anthropic"', 'base_url = "https://api.openai.com/v1"', "https://api.openai.com/v1", undefined],
  ["", 'api_type = "anthropic"', "https://api.anthropic.com", undefined],
  [
    'base_url = "https://gateway.example"',
    'api_type = "anthropic"\napi_key = "own"',
    "https://api.anthropic.com",
    "own",
  ],
  ['base_url = "https://gateway.example"', 'api_type = "anthropic"', "https://gateway.example", "base"],
])("under [llm] with %j, a model with %j goes to %s with the key %s", (base, own, baseUrl, apiKey) => {
  const [, named] = load(`[llm]\nmodel = "m"\napi_key = "base"\n${base}\n[llm.named]\nmodel = "n"\n${own}`).models;
  expect([named.baseUrl, named.apiKey]).toEqual([baseUrl, apiKey]);
});

test("OpenManus's files load, with a notice for each key that has no effect", () => {
  const mcp = join(home, "servers.json");
  writeFileSync(mcp, '\ufeff{"mcpServers": {"files": {"type": "stdio", "command": "files"}}}');
  const settings = load(
    `[llm]\napi_type = 'ollama'\nmodel = "llama"\nbase_url = "http://localhost:11434/v1"\napi_key = "ollama"\nmax_tokens = 4096\ntemperature = 0.0
max_input_tokens = 50000\n[llm.vision]\nmodel = "llava"\n[browser]\nheadless = false\n[browser.proxy]\nserver = "p"\n[sandbox]\nuse_sandbox = false\ntimeout = 300
[mcp]\nserver_reference = "app.mcp.server"\n[runflow]\nuse_data_analysis_agent = false\n[daytona]\ndaytona_api_key = ""`,
    { TENAX_MCP_CONFIG: mcp },
  );
  expect(settings).toMatchObject({
    models: [
      { name: "llama", protocol: "chat", maxTokens: 4096, temperature: 0 },
      { name: "llava", baseUrl: "http://localhost:11434/v1", maxTokens: 4096 },
    ],
    roles: { vision: { model: "vision" } },
    budget: { tokens: 50_000 },
  });
  expect(settings.notices.map((notice) => /(\S+) has no effect/.exec(notice)[1])).toEqual([
    ...["browser.headless", "browser.proxy.server", "sandbox.use_sandbox", "sandbox.timeout", "mcp.server_reference"],
    ...["runflow.use_data_analysis_agent", "daytona.daytona_api_key"],
  ]);
  expect(settings.notices[0]).toContain("tenax.toml:12:");
});

test("masking spares stand-in keys and numbers", () => {
  const redact = createRedactor(["placeholder", "17000000", 'se"cret-value']);
  const value = { html: '<input placeholder="x">', at: 1_700_000_012, 'se"cret-value': 'is se"cret-value' };
  expect(JSON.parse(redactedJson(value, redact))).toEqual({
    html: value.html,
    at: value.at,
    "[redacted]": "is [redacted]",
  });
});

test.each([
  ['[approvals]\ndeny =\u00a0["bash"]', /:2: .*no-break/],
  ["[llm]\nmodel = “a”", /:2: .*curly quote/],
  ["```toml\n[llm]\n```", /:1: .*Remove the line/],
  ['[approvals]\ndenied = ["bash"]', /:2: .*There are: allow, ask, deny/],
  ['[approvals]\ndeny = ["bash(rm"]', /:2: .*must be TOOL/],
  ['[network]\nallow = ["localhost"]', /:2: .*must name a port/],
  ['[network]\nproxy = "socks5://a.test:1"', /not an HTTP proxy/],
  ['[secrets.A]\nvalue = "long-enough"', /secrets.A.hosts: required/],
  ['[secrets.A]\nvalue = "short"\nhosts = ["a.test"]', /:1: .*could not be masked/],
  ["[sandbox]\nmemory = 512", /sandbox.memory/],
])("%j is refused with its cause", (toml, cause) => {
  expect(() => load(toml)).toThrow(cause);
});

test("a local model has the window that it is served with", () => {
  const models = new Models(load('[llm]\nmodel = "a"\nfile = "/a.gguf"'), (text) => text);
  expect(models.endpointFor({ role: "agent" }).gauge.window).toBe(16_384);
});

test("a shell with a SOCKS proxy, or without a secret's variable, gets a notice and no error", () => {
  const { notices, network } = load('[secrets.A]\nenv = "UNSET"\nhosts = ["a.test"]', {
    https_proxy: "socks5://a.test:1",
  });
  expect(notices).toEqual([
    expect.stringContaining("HTTPS_PROXY is not an HTTP proxy"),
    expect.stringContaining("UNSET is not set"),
  ]);
  expect([network.secrets, network.proxies.https]).toEqual([[], undefined]);
});
