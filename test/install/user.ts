// A user's file, which is only type-checked, against the installed package.
import { loadSettings, type RunningServer, startServer } from "tenax";
import { createActivities } from "tenax/activities";
import { ApiError, type Task, TenaxClient } from "tenax/client";
import { call, startTestTenax } from "tenax/testing";
import { defineTool, z } from "tenax/tool";
import { runTask } from "tenax/workflow";

const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  schema: z.object({ order: z.string(), cents: z.int().default(1) }),
  replay: "attach",
  async run({ order, cents }, { idempotencyKey, files }) {
    // @ts-expect-error: the arguments have the schema's types
    order.toFixed();
    await files.write(order, `${cents.toFixed()} ${idempotencyKey}`);
  },
});

const plain = defineTool<{ city: string }>({
  name: "weather",
  description: "Tell the weather.",
  schema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  replay: "safe",
  run: ({ city }) => city.toUpperCase(),
});

export const serve = (): Promise<RunningServer> => startServer({ ...loadSettings(), tools: [refund, plain] });
export const activities = createActivities({ url: "http://127.0.0.1:7380", token: process.env.TENAX_TOKEN });

export async function drive(client = new TenaxClient({ url: "http://127.0.0.1:7380" })): Promise<Task | number> {
  const { id } = await client.create({ prompt: "Go.", files: [{ path: "a", content: new Uint8Array(1) }] });
  for await (const { event } of client.follow(id)) {
    if (event.type === "pending") await client.answer(id, event.data.id, event.data.text);
    // @ts-expect-error: an event's data goes by its type
    if (event.type === "status") console.log(event.data.text);
  }
  return client.wait(id, { until: "ended" }).catch((error) => (error instanceof ApiError ? error.status : 0));
}

export async function workflow(): Promise<string | undefined> {
  return (await runTask<{ team: string }>({ prompt: "Go." })).output?.team;
}

export async function check(): Promise<string | undefined> {
  const tenax = await startTestTenax({ tools: [refund] });
  return (await tenax.run([call("refund", { order: "A-1" }), ({ last }) => last.trim()])).task.answer;
}
