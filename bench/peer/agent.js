// LangGraph's own agent, with every checkpoint stored before the next step begins.
import { randomUUID } from "node:crypto";
import { RemoveMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { HEADERS, KEPT_MESSAGES, serveOrders, TOOLS } from "../rival-parts.js";

const { modelUrl, folder, database, isTrimmed } = JSON.parse(process.argv[2]);
const configuration = { baseURL: modelUrl, defaultHeaders: HEADERS };
const trim = ({ messages }) => ({
  messages: messages.slice(1, -KEPT_MESSAGES).map(({ id }) => new RemoveMessage({ id })),
});
const agent = createReactAgent({
  llm: new ChatOpenAI({ model: "scripted", apiKey: "none", configuration }),
  tools: Object.entries(TOOLS).map(([name, { run, ...rest }]) => tool((args) => run(args, folder), { name, ...rest })),
  checkpointer: SqliteSaver.fromConnString(database),
  preModelHook: isTrimmed ? trim : undefined,
});

async function run(content) {
  const options = { configurable: { thread_id: randomUUID() }, durability: "sync", recursionLimit: 1e6 };
  for await (const _ of await agent.stream(
    { messages: [{ role: "user", content }] },
    { ...options, streamMode: "messages" },
  ));
}

serveOrders({ run: ({ prompts }) => Promise.all(prompts.map(run)) });
