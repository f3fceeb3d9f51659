import { silence } from "../support/scripted-model.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

test.use({ timezoneId: "Europe/Berlin" });

test.afterEach(async ({ tenax }) => {
  for (const { id } of (await tenax.client.listSchedules()).schedules) await tenax.client.removeSchedule(id);
});

test("a schedule is made from simple choices, run, paused and deleted", async ({ page, tenax }) => {
  const { prompt } = tenax.model.script({ root: ["The report."] }, "Write my morning report on the Temporal project.");
  await open(page, tenax, "/schedules");
  await expect(page.getByText("No schedules yet")).toBeVisible();
  await inspect(page, "schedules-empty");

  await page.getByRole("button", { name: "New schedule" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("What should it do?").fill(prompt);
  await expect(dialog).toContainText("Every day at 09:00");
  await dialog.getByLabel("Repeat").selectOption("At an interval");
  await expect(dialog).toContainText("Every 30 minutes");
  await dialog.getByLabel("Repeat").selectOption("By a cron expression");
  await dialog.getByLabel("Cron expression", { exact: true }).fill("0 0 30 2 *");
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(dialog.getByRole("alert")).toContainText("names a date that never comes");
  await dialog.getByLabel("Repeat").selectOption("Every week");
  await dialog.getByLabel("Day", { exact: true }).selectOption("Sunday");
  await dialog.getByLabel("Time", { exact: true }).fill("07:05");
  await dialog.getByLabel("Keep the workspace").check();
  await inspect(page, "schedules-new");
  await dialog.getByRole("button", { name: "Create" }).click();

  const row = page.getByRole("list", { name: "Schedules" }).getByRole("listitem");
  await expect(row).toContainText("Every Sunday at 07:05 · Europe/Berlin · Keeps its files");
  expect((await tenax.client.listSchedules()).schedules).toMatchObject([
    { cron: "5 7 * * 0", timezone: "Europe/Berlin", keepWorkspace: true, task: { prompt } },
  ]);

  await row.getByRole("button", { name: "Pause" }).click();
  await expect(row).toContainText("Paused");
  await row.getByRole("button", { name: "Run now" }).click();
  const run = row.getByRole("link", { name: /^Completed/ });
  await expect(run).toBeVisible();
  const [{ lastRun }] = (await tenax.client.listSchedules()).schedules;
  await expect(run).toHaveAttribute("href", `/tasks/${lastRun.taskId}`);
  await row.getByRole("button", { name: "Resume" }).click();
  await expect(row).toContainText("Next run");

  await row.getByRole("button", { name: "Delete" }).click();
  await inspect(page, "schedules-delete");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No schedules yet")).toBeVisible();
});

test("the list gives each timetable in words, and says why times were skipped", async ({ page, tenax }) => {
  const { client, model } = tenax;
  const add = (words, timetable, root = ["Done."]) =>
    client.createSchedule({ ...timetable, task: { prompt: model.script({ root }, words).prompt } });
  await add(`Check https://status.example/${"a1b2c3".repeat(30)}`, { every: "1h30m" });
  const weekdays = await add("汇总昨天的订单，并与上周同期比较。", {
    cron: "0 7,19 * * 1-5",
    timezone: "Asia/Shanghai",
  });
  await client.controlSchedule(weekdays.id, "pause");
  await client.controlSchedule(weekdays.id, "trigger");
  const slow = await add("Watch the orders queue, and tell me if it falls behind.", { every: "1s" }, [silence]);

  await open(page, tenax, "/schedules");
  const rows = page.getByRole("list", { name: "Schedules" }).getByRole("listitem");
  await expect(rows).toContainText([
    /Every second.*Skipped/,
    "At 07:00 and 19:00, Monday through Friday · Asia/Shanghai",
    "Every 1 hour 30 minutes",
  ]);
  await rows.first().getByRole("button", { name: "Pause" }).click();
  await expect(rows.first()).toContainText("Paused");
  await inspect(page, "schedules");
  await rows.first().getByRole("button", { name: "Run now" }).click();
  await expect(page.getByText("That did not work")).toBeVisible();

  await client.cancel((await client.list({ label: [`schedule:${slow.id}`] })).tasks[0].id);
  await expect(rows.first().getByRole("link", { name: /^Cancelled/ })).toBeVisible();
  await page.getByRole("button", { name: "中文" }).click();
  await expect(page.getByText("星期一至星期五")).toBeVisible();
});
