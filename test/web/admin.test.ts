import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { keyedEndpoint, NO_MODEL } from "../support/keyed-endpoint.js";
import { ROOT } from "../support/tenax.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const KEY = "sk-typed-7c1e9a42d8b0";
const FILES = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

test("a first run connects a model, adds MCP servers and asks the doctor", async ({ page, own }) => {
  const [local, hosted] = [await keyedEndpoint(own.model), await keyedEndpoint(own.model, KEY)];
  Object.assign(own.env, NO_MODEL, { TENAX_LOCAL_SERVERS: local.url });
  await open(page, await own.start());

  await test.step("the model", async () => {
    const [address, key] = [page.getByLabel("Address", { exact: true }), page.getByLabel("API key")];
    await expect(page.getByRole("heading", { name: "Welcome to Tenax" })).toBeVisible();
    await expect(address).toHaveValue(local.url);
    await key.fill("meant for the local one");
    await page.getByRole("radio", { name: "DeepSeek" }).click();
    await expect(address).toHaveValue("https://api.deepseek.com/v1");
    await expect(key).toHaveValue("");
    await inspect(page, "welcome");

    await page.getByRole("radio", { name: "Other" }).click();
    await address.fill(hosted.url);
    await key.fill(KEY);
    await page.getByRole("combobox", { name: "Model name" }).click();
    await page.getByRole("option", { name: "qwen3:8b" }).click();
    await key.fill("sk-wrong-0000");
    await press(page, "Test connection");
    await expect(page.getByText("The endpoint refused the key")).toBeVisible();
    await key.fill(KEY);
    await press(page, "Test connection");
    await expect(page.getByText("made a tool call")).toBeVisible();
    await press(page, "Save and start");
    await expect(page.getByRole("heading", { name: "Welcome to Tenax" })).toBeHidden();
    expect(readFileSync(join(own.home, "tenax.toml"), "utf8")).toContain("context_window = 32768");

    await page.goto(`${own.url}/model`);
    await expect(page.getByRole("list", { name: "Models" })).toContainText("qwen3:8b");
    await expect(page.getByText("keep the key that is saved")).toBeVisible();
    await press(page, "Test connection");
    await expect(page.getByText("made a tool call")).toBeVisible();
    await inspect(page, "model");
  });

  await test.step("MCP servers", async () => {
    await page.goto(`${own.url}/servers`);
    await press(page, "Add a server");
    await page.getByLabel("Name", { exact: true }).fill("files");
    await page.getByRole("textbox", { name: "Command" }).fill(`"${process.execPath}" '${FILES}' ${own.home}/tasks`);
    await page.getByLabel("Variables").fill("REGION=north-by-northwest\noops");
    await press(page, "Add");
    await expect(page.getByText("Write line 2 as NAME=value.")).toBeVisible();
    await inspect(page, "add-server");
    await page.getByLabel("Variables").fill("REGION=north-by-northwest");
    await press(page, "Add");
    const tools = page.getByRole("list", { name: "Tools of files" }).getByRole("listitem");
    await expect(tools.filter({ hasText: "mcp_files_write_file" })).toContainText("Destructive");
    await expect(page.getByRole("main")).not.toContainText("northwest");

    await press(page, "Add a server");
    await page.getByText("Paste JSON").click();
    const mcpServers = { crm: { command: "no-such-program", args: ["--token", "abc"] }, old: { disabled: true } };
    await page.getByRole("textbox", { name: "JSON" }).fill(JSON.stringify({ mcpServers }));
    await press(page, "Add");
    await expect(page.getByRole("listitem", { name: "crm" })).toContainText("Problem");
    await inspect(page, "servers");
    await press(page, "Remove old");
    await press(page, "Remove");
    await expect(page.getByRole("listitem", { name: "old" })).toBeHidden();
  });

  await test.step("the doctor", async () => {
    await page.goto(`${own.url}/doctor`);
    await press(page, "Run the checks");
    await expect(page.getByRole("list", { name: "Problems" })).toContainText("MCP server crm");
    await expect(page.getByText(/^1 problem/)).toBeVisible();
    await expect(page.getByRole("list", { name: "Passed" })).toContainText("made a tool call");
    await inspect(page, "doctor");
  });

  writeFileSync(join(own.home, "mcp.json"), '{\n  "mcpServers": {,');
  await page.goto(`${own.url}/servers`);
  await expect(page.getByRole("alert")).toContainText("mcp.json:2 is not JSON");
  await inspect(page, "servers-broken");
});

test("what cannot work is not offered: where the environment rules, or to someone who is no admin", async ({
  page,
  tenax,
}) => {
  await open(page, tenax, "/model");
  await expect(page.getByRole("note")).toContainText("sets TENAX_MODEL and OPENAI_BASE_URL, which win");
  await inspect(page, "model-overruled");

  await page.goto((await tenax.client.session.makeLink({ isAdmin: false })).url);
  for (const screen of ["model", "servers", "doctor"]) {
    await page.goto(`${tenax.url}/${screen}`);
    await expect(page.getByText(/Ask (one|an admin) for a link/)).toBeVisible();
    await expect(page.getByRole("button", { name: /^(Save|Add|Run)/ })).toHaveCount(0);
  }
});
