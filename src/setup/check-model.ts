// Has a model make a real tool call.
import { randomInt } from "node:crypto";
import { formatAmount } from "../core/budget.js";
import { withDeadline } from "../core/deadline.js";
import type { Found } from "../core/findings.js";
import { clearsByItself, type ModelFailure } from "../core/model-failure.js";
import type { Endpoint } from "../model/endpoint.js";
import { priceOf } from "../model/prices.js";
import { describeModel, settingOf } from "../settings/models.js";
import { listModels } from "./servers.js";

const SMALL_WINDOW = 8192;
const ADD = {
  name: "add",
  description: "Add two numbers.",
  parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
};

export function checkModel(endpoint: Endpoint, patienceMs: number): Promise<Found[]> {
  return withDeadline(patienceMs, [], (signal) =>
    tryModel(endpoint, signal).catch((error): Found[] => {
      if (!signal.aborted) throw error;
      const late = `${describeModel(endpoint.settings)} did not answer in ${patienceMs / 1000} s.`;
      return [["problem", `${late} If it is busy or still loading, try again.`]];
    }),
  );
}

async function tryModel(endpoint: Endpoint, signal: AbortSignal): Promise<Found[]> {
  const { settings: model } = endpoint;
  if (model.keyVariable && !model.apiKey)
    return [["problem", `${model.keyVariable} is not set. Export the key in it.`]];
  const [a, b] = [randomInt(100, 999), randomInt(100, 999)];
  const completion = await endpoint.complete({
    role: "agent",
    system: "You are an agent. Use your tools.",
    messages: [{ role: "user", text: `Call the tool add with a = ${a} and b = ${b}.` }],
    tools: [ADD],
    origin: { taskId: "doctor" },
    signal,
  });
  const notices = completion.notices.map((notice): Found => ["warning", notice]);
  if ("failure" in completion) {
    return [["problem", adviceOn(completion.failure)], ...notices];
  }
  const [call] = completion.reply.calls;
  if (!call || call.fault) {
    const fix = `Use another model, or set ${settingOf(model, "tool_calls")} to "${model.textTools ? "native" : "text"}".`;
    return [["problem", `${describeModel(model)} answered, but made no usable tool call. ${fix}`], ...notices];
  }
  const price = await priceOf(model, { inputTokens: 1000, outputTokens: 0 });
  const cost: Found =
    price === undefined
      ? [
          "warning",
          `Its price is unknown, so only turns, tokens and seconds limit a task. Set ${settingOf(model, "price")}.`,
        ]
      : ["ok", `${formatAmount("usd", price * 1000)} for a million tokens of input`];
  return [["ok", `${describeModel(model)} made a tool call`], ...notices, cost, ...(await checkWindow(endpoint))];
}

function adviceOn(failure: ModelFailure): string {
  if (clearsByItself(failure)) return `${failure.message} A task would wait and try again; fallbacks spare it that.`;
  return failure.message.replace(/,( on the Model screen,)? then (start Tenax again and )?resume the task\./, ".");
}

async function checkWindow({ settings: model, gauge }: Endpoint): Promise<Found[]> {
  const listed = model.protocol === "chat" && !model.file ? await listModels(model.baseUrl, model.apiKey) : undefined;
  const served = listed?.find(({ name }) => name === model.name || listed.length === 1)?.window;
  const window = served ?? gauge.window;
  if (window < SMALL_WINDOW)
    return [["warning", `Its window of ${window} tokens holds only a few turns. Give it ${SMALL_WINDOW} or more.`]];
  if (window >= gauge.window) return [];
  return [
    ["warning", `It is served with a window of ${window} tokens. Set ${settingOf(model, "context_window")} to that.`],
  ];
}
