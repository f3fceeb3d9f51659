// Loads the tool in refund.js, and approves a call of it:  node examples/library/tool.js
// It needs no key, because it starts a Tenax on a scripted model.
import { join } from "node:path";
import { call, startTestTenax } from "tenax/testing";

const modules = [join(import.meta.dirname, "refund.js")];
const tenax = await startTestTenax({ toml: `[tools]\nmodules = ${JSON.stringify(modules)}` });
try {
  const script = [call("refund", { order: "A-17", cents: 450 }), ({ last }) => `The shop says ${last}`];
  const { task } = await tenax.run(script, { prompt: "Refund order A-17." });
  console.log(task.pending[0].text);

  await tenax.client.approve(task.id, task.pending[0].id);
  const { answer, files } = await tenax.client.wait(task.id);
  console.log(answer);
  console.log(files.map(({ path }) => path).join("\n"));
} finally {
  await tenax.stop();
}
