// A test of your own tool and profile, with no key:  node --test examples/library/refund.test.js
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { call, startTestTenax } from "tenax/testing";
import refund from "./refund.js";

const tenax = await startTestTenax({
  tools: [refund],
  agents: { support: "---\ndescription: Helps customers.\ntools: refund\n---\nBe kind, and refund what was broken." },
});
after(() => tenax.stop());

test("the support agent can refund, and has no shell", async () => {
  const { requests } = await tenax.run(["Hello."], { agent: "support" });
  assert.ok(requests[0].tools.includes("refund"));
  assert.ok(!requests[0].tools.includes("bash"));
});

test("a refund that is denied is not made, and the model learns why", async () => {
  const script = [call("refund", { order: "A-1", cents: 90_000 }), "I could not refund it."];
  const { task, of } = await tenax.run(script, { agent: "support" });
  await tenax.client.deny(task.id, task.pending[0].id, "That is more than they paid.");

  assert.deepEqual((await tenax.client.wait(task.id)).files, []);
  assert.match(of("root")[1].last, /more than they paid/);
});
