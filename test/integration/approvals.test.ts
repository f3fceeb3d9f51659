import { expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { bash, plan } from "../support/scripted-model.js";

const tenax = sharedTenax({ toml: '[approvals]\nask = ["bash(tee *)"]\ndeny = ["bash(rm *)"]' });

test("a rule denies or asks, and always holds for that task alone, also after a restart", async () => {
  const root = [bash("touch a; rm a"), bash("echo 1 | tee -a log"), bash("echo 2 | tee -a log"), "Done."];
  const { id, of } = await tenax.submit({ root });
  expect(await tenax.pending(id)).toMatchObject({ text: "bash: echo 1 | tee -a log", always: ["bash(tee *)"] });
  await tenax.kill();
  await tenax.start();
  expect([tenax.read(id, "a"), tenax.read(id, "log")]).toEqual([undefined, undefined]);
  expect((await tenax.cli("answer", id, "--always")).code).toBe(0);
  expect((await tenax.ended(id)).status).toBe("completed");
  expect(tenax.read(id, "log")).toBe("1\n2\n");
  expect(of("root")[1].last).toContain("rule bash(rm *) denies this");

  const other = await tenax.submit({ root });
  const item = await tenax.pending(other.id);
  await expect(tenax.client.resolve(other.id, item.id, { approve: false, always: true })).rejects.toMatchObject({
    status: 400,
  });
  expect((await tenax.client.get(other.id)).pending).toEqual([item]);
});

test("a step's check is a command like any other", async () => {
  const { task, id } = await tenax.run({
    root: [plan({ title: "A", check: "touch ran; rm -f b" }), "Done."],
    1: ["Ok."],
  });
  expect([task.plan.steps[0].verifiedBy, tenax.read(id, "ran")]).toEqual(["judge", undefined]);
});
