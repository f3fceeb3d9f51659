import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hertzbeat } from "../support/hertzbeat.js";
import { call, terminate } from "../support/scripted-model.js";
import { chat, expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

test("HertzBeat's digest and a change to a rule can be read", async ({ page, own }) => {
  const server = await hertzbeat();
  try {
    writeFileSync(join(own.home, "tenax.toml"), `[hertzbeat.main]\nurl = "${server.url}"\ntoken = "${server.token}"`);
    await own.start();
    const root = [
      call("hertzbeat_current", { metric: "cpu.usage", type: "linux" }),
      call("hertzbeat_set_threshold", { name: "High CPU", value: "80%", severity: "warning" }),
    ];
    const { id } = await own.submit({ root }, { agent: "monitoring" });
    await own.pending(id);
    await open(page, own, `/tasks/${id}`);
    await expect(chat(page).getByRole("button", { name: "Set alert rule High CPU" })).toBeVisible();
    await expect(chat(page).locator(".hljs-addition").first()).toContainText("usage > 80");
    await inspect(page, "on-call-approval");
    await chat(page).getByRole("button", { name: "Read current metrics linux · cpu.usage" }).click();
    await expect(page.getByRole("tabpanel", { name: "Computer" })).toContainText("web-01");
    await inspect(page, "on-call-digest");
  } finally {
    await server.stop();
  }
});

test("a diagnosis is a card under its answer", async ({ page, tenax }) => {
  const output = {
    ...{ fault: "backlog", cause: "hot_key", operator: "count_by_user" },
    evidence: "Subtask 2 is busy 100% of the time and takes 94% of the records. The others are busy 3%.",
    fix: "Salt the key, or aggregate locally first. More parallelism will not help.",
    not_ruled_out: "",
  };
  const answer = "The job **orders** is behind because one key has nearly all the records.";
  const root = [
    call("flink_jobs"),
    call("flink_diagnose", { job: "orders" }),
    terminate("success", answer, { output }),
  ];
  const { id } = await tenax.run({ root }, { agent: "flink", mode: "direct" });
  await open(page, tenax, `/tasks/${id}`);
  await expect(chat(page).getByRole("button", { name: "Diagnose Flink job orders" })).toBeVisible();
  for (const words of ["List Flink jobs", "Diagnose Flink job"]) {
    const verb = chat(page).getByText(words, { exact: true });
    expect(await verb.evaluate((span) => span.scrollWidth - span.clientWidth), words).toBe(0);
  }
  await expect(chat(page).getByRole("term")).toHaveText(["Fault", "Cause", "Operator", "Evidence", "Fix"]);
  await expect(chat(page).getByRole("definition")).toContainText(["Backlog", "Hot key", "count_by_user"]);
  await inspect(page, "on-call-diagnosis");
});
