import { bash } from "../support/scripted-model.js";
import { addToken } from "../support/tokens.js";
import { chat, expect, messageBox, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

test("an admin makes a token, its user signs in with it and approves, and revoking signs them out", async ({
  page,
  browser,
  tenax,
}) => {
  await open(page, tenax, "/tokens");
  await page.getByRole("button", { name: "New token" }).click();
  await page.getByLabel("Name").fill("lin");
  await inspect(page, "token-dialog");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  const token = await page.getByText(/^tnx_/).textContent();
  await expect(page.getByRole("list", { name: "Tokens" })).toContainText("May approve, but not over MCP");
  await inspect(page, "tokens");

  const { prompt } = tenax.model.script({ root: [bash("touch a"), "Done."] });
  const body = JSON.stringify({ prompt, approvals: "ask" });
  const made = await tenax.fetch("/v1/tasks", { method: "POST", body, headers: { authorization: `Bearer ${token}` } });
  const theirs = await browser.newPage();
  await theirs.goto(`${tenax.url}/tasks/${(await made.json()).id}`);
  await theirs.getByLabel("Token", { exact: true }).fill(token);
  await theirs.keyboard.press("Enter");
  await expect(theirs.getByRole("navigation")).toContainText("lin · User");
  await expect(theirs.getByRole("link", { name: /^(Tokens|Evaluations)$/ })).toHaveCount(0);
  await theirs.getByRole("button", { name: "Approve", exact: true }).click();
  await expect(chat(theirs)).toContainText("Approved · lin");

  await page.getByRole("button", { name: "Revoke lin" }).click();
  await page.getByRole("button", { name: "Revoke", exact: true }).click();
  await expect(theirs.getByRole("heading", { name: "Sign in to Tenax" })).toBeVisible();
  await theirs.close();
  await page.goto(`${tenax.url}/tasks`);
  await expect(page.getByRole("main").getByRole("listitem").filter({ hasText: prompt })).toContainText("· lin");
});

test("a read-only token sees a task, and is offered nothing that would change it", async ({ page, tenax }) => {
  const { id } = await tenax.submit({ root: [bash("touch a"), "Done."] }, { approvals: "ask" });
  const { name } = await addToken(tenax, { role: "read-only" });
  await page.goto((await tenax.client.session.makeLink({ token: name })).url);
  await expect(page).toHaveURL(`${tenax.url}/tasks`);
  await page.goto(`${tenax.url}/tasks/${id}`);
  await expect(page.locator("[data-pending]")).toContainText("touch a");
  await expect(page.getByRole("button", { name: /^(Approve|Deny|Pause|Cancel|Fork)/ })).toHaveCount(0);
  await expect(messageBox(page).or(page.getByRole("link", { name: "New task" }))).toHaveCount(0);
  await inspect(page, "read-only");
  await tenax.client.cancel(id);
});

test("a user is told why they cannot approve, and why a task may be missing", async ({ page, tenax }) => {
  const { name, client } = await addToken(tenax, { approves: "nowhere" });
  const { prompt } = tenax.model.script({ root: [bash("touch a"), "Done."] });
  const { id } = await client.create({ prompt, approvals: "ask" });
  await page.goto((await tenax.client.session.makeLink({ token: name })).url);
  await page.goto(`${tenax.url}/tasks/${id}`);
  await expect(page.locator("[data-pending]")).toContainText("Your token may not approve");
  await expect(page.locator("[data-pending]")).not.toContainText("Always");
  await client.cancel(id);
  await page.goto(`${tenax.url}/tasks/${(await tenax.submit({ root: ["Done."] })).id}`);
  await expect(page.getByRole("main")).toContainText("another user's");
});
