import { silence } from "../support/scripted-model.js";
import { gate } from "../support/wait.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const HASTY = "Answer at once.";

function caseOf(tenax, name, reply) {
  const { prompt } = tenax.model.script({ root: [reply] }, "What is 6 times 7?");
  return { name, prompt, expect: { answer: { contains: ["42"] } } };
}

test.afterEach(async ({ tenax: { client } }) => {
  for (const { id } of (await client.evaluations.list()).evaluations) await client.evaluations.remove(id);
});

test("a report follows its run, compares the variants, and says why each trial failed", async ({ page, tenax }) => {
  await open(page, tenax, "/evaluations");
  await expect(page.getByText("tenax eval starter")).toBeVisible();
  await inspect(page, "evaluations-empty");

  const held = gate();
  const wrongIfHasty = ({ text }) => (text.includes(HASTY) ? "It is <b>41</b>." : "It is 42.");
  const { id } = await tenax.client.evaluations.create({
    name: "arithmetic",
    cases: [
      ...["sum-sales", "fix-pagination", "login-form"].map((name) => caseOf(tenax, name, wrongIfHasty)),
      caseOf(tenax, `read_${"a_very_long_name_".repeat(3)}`, () => held.opened),
    ],
    variants: [{ name: "careful" }, { name: "hasty", prompt: HASTY }],
    repeats: 2,
    parallel: 8,
  });
  await expect(page.getByRole("progressbar", { name: "12 of 16 trials ended" })).toBeVisible();
  await inspect(page, "evaluations");
  await page.getByRole("link", { name: "arithmetic" }).click();
  await expect(page.getByText("So far: “hasty” did worse than “careful”")).toBeVisible();
  await inspect(page, "evaluation-running");

  held.open("It is 42.");
  await expect(page.getByText("-75 points over the 4 cases graded in both (p = 0.0093).")).toBeVisible();
  const cellsOf = (name) => page.getByRole("row", { name }).getByRole("cell");
  await expect(cellsOf("Pass rate")).toHaveText(["100% 8/8", "25% 2/8"]);
  await expect(cellsOf("95% interval").first()).toHaveText("51% to 100%");
  await expect(cellsOf("False completions")).toHaveText(["0", "6"]);
  await expect(cellsOf("Cost in all")).toHaveText(["Unknown", "Unknown"]);

  await page.getByText("Failures 3").click();
  await expect(page.getByRole("region", { name: "Cases" }).getByRole("rowheader")).toHaveCount(3);
  await page.getByRole("button", { name: "login-form" }).click();
  const trial = page.getByRole("list", { name: "login-form" }).getByRole("listitem").last();
  await expect(trial).toContainText('The answer lacks "42". It was: It is <b>41</b>.');
  const { taskId } = (await tenax.client.evaluations.get(id)).trials.findLast((each) => each.case === "login-form");
  await expect(trial.getByRole("link", { name: "Open its task" })).toHaveAttribute("href", `/tasks/${taskId}`);
  await trial.scrollIntoViewIfNeeded();
  await inspect(page, "evaluation-failures");
});

test("a run is cancelled, and then deleted with its tasks", async ({ page, tenax }) => {
  const { id } = await tenax.client.evaluations.create({
    name: "stuck",
    cases: [caseOf(tenax, "quick", "42"), caseOf(tenax, "slow", silence)],
    faults: ["evals/refund.yaml:4: expect has no key “anser”."],
  });
  await open(page, tenax, `/evaluations/${id}`);
  await expect(page.getByRole("img", { name: "Passed" })).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("evals/refund.yaml:4");
  await page.getByRole("button", { name: "Cancel the run" }).click();
  await inspect(page, "evaluation-cancel");
  await page.getByRole("button", { name: "Stop it" }).click();
  await expect(page.getByRole("row", { name: "slow Cancelled" })).toBeVisible();
  await inspect(page, "evaluation-cancelled");

  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No evaluations yet")).toBeVisible();
  expect((await tenax.client.list({ label: [`evaluation:${id}`] })).tasks).toEqual([]);
  await page.goto(`${tenax.url}/evaluations/${id}`);
  await expect(page.getByText("There is no such evaluation")).toBeVisible();
});
