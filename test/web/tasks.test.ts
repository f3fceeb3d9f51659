import { readFileSync } from "node:fs";
import { ask, bash, terminate } from "../support/scripted-model.js";
import { awaitFile } from "../support/tenax.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

test("those that need a person are on top, and the rest are searched, filtered and paged", async ({ page, tenax }) => {
  const labels = { team: "sales" };
  const asking = await tenax.submit(
    { root: [ask("Which currency?")] },
    { prompt: "Sum the invoices of March.", labels },
  );
  await tenax.pending(asking.id);
  await tenax.run(
    { root: [terminate("blocked", "The CRM refused the key.")] },
    { prompt: "Export the open leads from the CRM.", labels },
  );
  const first = await tenax.run({ root: ["Revenue rose by 12%."] }, { prompt: "Draft the weekly report.", labels });
  for (let made = 0; made < 28; made++) await tenax.client.fork(first.id, {});
  const request = { prompt: "分析华东区的销售数据，并画出趋势图。", labels: { ...labels, region: "east" } };
  const chinese = await tenax.run({ root: ["华东区增长最快。"] }, request);
  await tenax.run(
    { root: [terminate("failure", "It is gone.")] },
    { prompt: `Read ${"a_long_name".repeat(20)}`, labels },
  );

  await open(page, tenax, "/tasks?label=team:sales");
  const main = page.getByRole("main");
  const rows = main.getByRole("listitem");
  await expect(main.getByRole("region", { name: "Waiting for a person" }).getByRole("listitem")).toHaveText([
    /Sum the invoices.*Which currency\?/,
    /Export the open leads.*The CRM refused the key/,
  ]);
  await expect(page.getByRole("region", { name: "Recent" }).getByRole("link", { name: /Needs you Sum/ })).toBeVisible();
  await expect(rows).toHaveCount(32);
  await inspect(page, "tasks");
  await page.getByRole("link", { name: "Older" }).click();
  await expect(rows).toHaveText([/Draft the weekly/, /Export the open/, /Sum the invoices/]);

  await page.getByLabel("Status").selectOption("Blocked");
  await expect(rows).toHaveText([/Export the open/]);
  await page.getByRole("searchbox").fill("销售");
  await expect(page.getByText("No task matches")).toBeVisible();
  await page.getByLabel("Status").selectOption("Any status");
  await rows.getByRole("link", { name: "region:east" }).click();
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("销售");
  expect(new URL(page.url()).searchParams.getAll("label")).toEqual(["team:sales", "region:east"]);

  await rows.getByRole("button", { name: "Task actions" }).click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await inspect(page, "tasks-delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No task matches")).toBeVisible();
  await expect(tenax.client.get(chinese.id)).rejects.toMatchObject({ status: 404 });
});

test("a task is paused, cancelled, resumed, marked, exported, forked and deleted", async ({ page, tenax }) => {
  const { id } = await tenax.submit(
    { root: [bash(`echo > started; ${awaitFile("go")}`), "There are 42.", "There are 41."] },
    { prompt: "Count the customers who ordered twice.", budget: { turns: 4 }, labels: { team: "data" } },
  );
  await tenax.written(id, "started");
  await open(page, tenax, `/tasks/${id}`);
  const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
  const choose = async (name) => {
    await press("Task actions");
    await page.getByRole("menuitem", { name }).click();
  };
  await press("Pause");
  await tenax.until(id, ({ isPaused }) => isPaused);
  await press("Resume");
  await tenax.until(id, ({ status }) => status === "running");
  await press("Cancel task");
  await tenax.until(id, ({ status }) => status === "cancelled");
  await press("Resume");

  await expect(page.getByText("There are 42.")).toBeVisible();
  await tenax.until(id, ({ status }) => status === "completed");
  await press("Wrong");
  await press("Add a note");
  await page.getByRole("textbox", { name: "Note" }).fill("Leave out refunds.");
  await press("Save");
  await expect(page.getByRole("button", { name: "Edit the note" })).toBeVisible();
  expect((await tenax.client.get(id)).mark).toMatchObject({ right: false, note: "Leave out refunds." });

  await page.getByRole("button", { name: /^Usage and details/ }).click();
  await expect(page.getByRole("progressbar", { name: "Turns" })).toHaveAttribute("aria-valuenow", "50");
  await inspect(page, "task-details");
  await page.keyboard.press("Escape");

  await press("Task actions");
  await expect(page.getByRole("menuitem", { name: "Open in Temporal" })).toHaveAttribute("href", new RegExp(id));
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export as Markdown").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain("There are 42.");

  await choose("Fork");
  await page.getByLabel("Message for the fork").fill("Count again.");
  await inspect(page, "task-fork");
  await page.getByRole("dialog").getByRole("button", { name: "Fork" }).click();
  await expect(page.getByText("There are 41.")).toBeVisible();
  const forkId = page.url().split("/").at(-1);
  await choose("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page).toHaveURL(`${tenax.url}/tasks`);
  await expect(tenax.client.get(forkId)).rejects.toMatchObject({ status: 404 });
  expect((await tenax.client.get(id)).answer).toBe("There are 42.");
});
