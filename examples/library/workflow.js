// Your own Temporal worker, with the workflow in triage.js and Tenax's activities:  node examples/library/workflow.js
// It needs no key, because it starts a Tenax on a scripted model, and borrows that one's Temporal server.
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";
import { createActivities } from "tenax/activities";
import { startTestTenax, terminate } from "tenax/testing";

const tenax = await startTestTenax();
tenax.model.when("which team", [terminate("success", "It is about a charge.", { output: { team: "billing" } })]);
const address = tenax.temporalAddress;
const [connection, workerConnection] = [
  await Connection.connect({ address }),
  await NativeConnection.connect({ address }),
];

try {
  const worker = await Worker.create({
    connection: workerConnection,
    taskQueue: "tickets",
    workflowsPath: join(import.meta.dirname, "triage.js"),
    activities: createActivities({ url: tenax.url, token: tenax.token }),
  });
  const ticket = { taskQueue: "tickets", workflowId: "ticket-1", args: ["I was charged twice."] };
  console.log(await worker.runUntil(new Client({ connection }).workflow.execute("triage", ticket)));
} finally {
  await connection.close();
  await workerConnection.close();
  await tenax.stop();
}
