import { bash, call, inTurn, plan, silence, terminate } from "../support/scripted-model.js";
import { statuses } from "../support/tenax.js";
import { chat, expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const paneOf = (page) => page.getByRole("tabpanel", { name: "Plan" });
const stepOf = (page, id) => paneOf(page).getByRole("listitem", { name: `Step ${id}`, exact: true });
async function choose(page, id, action) {
  await page.getByRole("button", { name: `Actions for step ${id}`, exact: true }).click();
  await page.getByRole("menuitem", { name: action }).click();
}

test("a blocked step is retried, and the task completes", async ({ page, tenax }) => {
  const why = "The weather service refused the key. Renew it, and try again.";
  const { id } = await tenax.run(
    {
      root: [
        plan({ title: "List the ten largest cities", check: "true" }, "Fetch a week of forecasts for each city", {
          title: "Chart the temperatures",
          agent: "general",
        }),
        terminate("blocked", "The forecasts could not be fetched."),
        "The chart is ready.",
      ],
      1: ["Listed."],
      2: inTurn(terminate("blocked", why), "Fetched."),
      3: ["Charted."],
    },
    { prompt: "Chart next week's weather in the ten largest cities of China." },
  );
  await open(page, tenax, `/tasks/${id}`);
  const strip = page.getByRole("region", { name: "Progress of the plan" });
  await expect(strip).toContainText(why);
  await expect(strip.getByRole("button", { name: "Retry" })).toBeVisible();
  await inspect(page, "plan-strip");
  await strip.getByRole("button", { name: /^Open the plan/ }).click();
  await expect(stepOf(page, 1)).toContainText(/Verified by its check.*110 tokens/);
  await expect(stepOf(page, 2)).toContainText(new RegExp(`Blocked.*${why}`));
  await expect(stepOf(page, 3)).toContainText(/Blocked.*It needs step 2/);
  await expect(stepOf(page, 3).getByRole("button", { name: "Retry" })).toHaveCount(0);
  await inspect(page, "plan-blocked");

  await stepOf(page, 2).getByRole("button", { name: "Retry" }).click();
  await expect(chat(page).getByText("The chart is ready.")).toBeVisible();
  await expect(paneOf(page)).toContainText("3 of 3 done");
  await expect(stepOf(page, 2)).toContainText("Verified by a judge model");
  expect((await tenax.ended(id)).status).toBe("completed");

  await choose(page, 1, "Fork from here");
  await page.getByRole("dialog", { name: "Fork from the end of step 1" }).getByRole("button", { name: "Fork" }).click();
  await expect(page).not.toHaveURL(new RegExp(id));
  const { forkedFrom } = await tenax.client.get(page.url().split("/").at(-1));
  const [{ event }] = await tenax.client.history(id, { after: forkedFrom.afterEvent - 1, limit: 1 });
  expect(event).toMatchObject({ type: "step", data: { id: "1", status: "completed" } });
});

test("a plan is rejected, and the next is edited before it runs", async ({ page, tenax }) => {
  const steps = [
    { title: "Clean sales.csv", agent: "general" },
    "Sum the sales by region",
    "Email the board",
    { title: "Find the outliers", check: "true" },
  ];
  const done = () => "Done.";
  const { id, of } = await tenax.submit(
    {
      root: [call("planning", { title: "A guess", steps: ["Guess"] }), plan(...steps), "The report is ready."],
      1: done,
      2: done,
      3: done,
      4: [bash("touch report.md"), "Done."],
    },
    { prompt: "Report on last quarter's sales.", approvePlan: true },
  );
  await open(page, tenax, `/tasks/${id}`);
  await page.getByRole("button", { name: "Reject" }).click();
  await page.getByLabel("What should change?").fill("Use the data.");
  await page.getByRole("dialog").getByRole("button", { name: "Reject" }).click();
  await expect(chat(page).getByRole("listitem").filter({ hasText: "Email the board" })).toBeVisible();
  await expect(chat(page).getByText("It splits well.", { exact: true })).toBeVisible();
  expect(of("root")[1].text).toContain("Use the data.");
  await inspect(page, "plan-approval");

  const draft = (number) => page.getByRole("group", { name: `Step ${number}`, exact: true });
  await page.getByRole("button", { name: "Edit", exact: true }).click();
  await draft(3).getByRole("button", { name: "Remove" }).click();
  await draft(3).getByRole("button", { name: "Move up" }).click();
  await page.getByRole("button", { name: "Add a step" }).click();
  await page.keyboard.insertText("x".repeat(2001));
  await draft(4).getByLabel("Check").fill("test -f report.md");
  await draft(4).getByRole("combobox", { name: "Needs" }).press("ArrowDown");
  await page.getByRole("option", { name: "1. Clean sales.csv" }).click();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Run these steps" }).click();
  await expect(page.getByRole("alert").filter({ hasText: "2000" })).toBeVisible();
  await draft(4).getByLabel("What to do").fill("Write the report");
  await page.reload();
  await expect(draft(4).getByLabel("What to do")).toHaveValue("Write the report");
  await inspect(page, "plan-editor");

  await page.getByRole("button", { name: "Run these steps" }).click();
  const task = await tenax.ended(id);
  expect(task.plan.steps).toMatchObject([
    { id: "1", title: "Clean sales.csv", needs: [], agent: "general" },
    { id: "2", title: "Find the outliers", needs: ["1"], verifiedBy: "check" },
    { id: "3", title: "Sum the sales by region", needs: ["2"] },
    { id: "4", title: "Write the report", needs: ["3", "1"], verifiedBy: "check" },
  ]);
  await expect(chat(page).getByText("The report is ready.")).toBeVisible();
});

test("thirty steps with a wide fan-out are a graph, from which one is skipped and a new plan asked for", async ({
  page,
  tenax,
}) => {
  const shops = Array.from({ length: 28 }, (_, index) => ({
    id: String(index + 2),
    title: `Compare the prices of shop ${index + 1}`,
    needs: ["1"],
  }));
  const first = plan("Find the shops", ...shops, { title: "Rank them", needs: ["1", ...shops.map(({ id }) => id)] });
  const second = plan(
    "Find the shops",
    { id: "prices", title: "Read the price lists of the three largest" },
    { id: "reviews", title: "Read their reviews", needs: ["1"] },
    { id: "table", title: "Put the prices in one table", needs: ["prices"] },
    { id: "rank", title: "Rank them", needs: ["table", "reviews"] },
  );
  const { id } = await tenax.submit(
    {
      ...Object.fromEntries([...shops.map((shop) => shop.id), "prices", "reviews"].map((step) => [step, silence])),
      root: [first, second],
      1: ["Found."],
    },
    { prompt: "Find the cheapest shop for a laptop." },
  );
  await tenax.until(id, (task) => task.plan && statuses(task).filter((each) => each === "in_progress").length > 2);
  await open(page, tenax, `/tasks/${id}?pane=plan`);
  await paneOf(page).getByText("Graph").click();
  await paneOf(page).getByRole("button", { name: "Compare the prices of shop 28" }).press("Enter");
  await choose(page, 29, "Skip");
  await expect(stepOf(page, 29)).toContainText("The user skipped it.");
  await paneOf(page)
    .getByRole("button", { name: /shop 1$/ })
    .click();
  await inspect(page, "plan-fan-out");

  await page.getByRole("button", { name: "Ask for a new plan" }).click();
  await page.getByLabel("What should change?").fill("Three shops are enough.");
  await page.getByRole("button", { name: "Ask", exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  // The steps that run would never end.
  await tenax.client.cancel(id);
  await tenax.client.resume(id);
  await expect(paneOf(page)).toContainText("1 of 5 done");
  await inspect(page, "plan-graph");

  await page.setViewportSize({ width: 390, height: 844 });
  await paneOf(page).getByRole("button", { name: "Find the shops" }).click();
  await choose(page, 1, "Show only this step");
  await expect(page).toHaveURL(`${tenax.url}/tasks/${id}?step=1`);
  await tenax.client.cancel(id);
});
