// The least agent that Temporal can run. Its conversations are in this process's memory, so it stores no content.
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import OpenAI from "openai";
import { WORKER_TUNING } from "../../dist/worker.js";
import { paceOf } from "../measure.js";
import { HEADERS, KEPT_MESSAGES, serveOrders, TOOLS } from "../rival-parts.js";

const { temporalAddress, modelUrl, folder } = JSON.parse(process.argv[2]);
const openai = new OpenAI({ baseURL: modelUrl, apiKey: "none", defaultHeaders: HEADERS });
const tools = Object.entries(TOOLS).map(([name, { description, schema }]) => ({
  type: "function",
  function: { name, description, parameters: schema },
}));
const conversations = new Map();
let stamps = [];

const activities = {
  empty: async () => void stamps.push(performance.now()),
  async think(prompt) {
    const later = conversations.get(prompt) ?? [];
    const messages = [{ role: "user", content: prompt }, ...later];
    const reply = await openai.chat.completions.stream({ model: "scripted", messages, tools }).finalMessage();
    conversations.set(prompt, [...later.slice(2 - KEPT_MESSAGES), reply]);
    return reply.tool_calls?.length > 0;
  },
  async act(prompt) {
    const later = conversations.get(prompt);
    const [{ id, function: called }] = later.at(-1).tool_calls;
    const content = await TOOLS[called.name].run(JSON.parse(called.arguments), folder);
    later.push({ role: "tool", tool_call_id: id, content });
  },
};

Runtime.install({ logger: new DefaultLogger("ERROR") });
const connection = await NativeConnection.connect({ address: temporalAddress });
const workflowsPath = fileURLToPath(new URL("workflows.js", import.meta.url));
const worker = await Worker.create({ ...WORKER_TUNING, connection, taskQueue: "bare", workflowsPath, activities });
const { workflow } = new Client({ connection });
const execute = (type, input) => workflow.execute(type, { taskQueue: "bare", workflowId: randomUUID(), args: [input] });

serveOrders({
  run: ({ prompts }) => Promise.all(prompts.map((prompt) => execute("agent", prompt))),
  async emptyTurns(turns) {
    stamps = [];
    await execute("emptyTurns", turns + 1);
    return paceOf(stamps.filter((_, index) => index % 2 === 0));
  },
});
await worker.run();
