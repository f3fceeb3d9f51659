// What `tenax doctor` tries. Each check does the real thing, and names the fix.

import { randomInt } from "node:crypto";
import { formatAmount } from "../core/budget.js";
import { messageOf } from "../core/errors.js";
import { clearsByItself, type ModelFailure } from "../core/model-failure.js";
import { createRedactor } from "../core/secrets.js";
import type { Endpoint } from "../model/endpoint.js";
import { Models } from "../model/models.js";
import { priceOf } from "../model/prices.js";
import { createLog } from "../settings/log.js";
import { describeModel, settingOf } from "../settings/models.js";
import { Profiles } from "../settings/profiles.js";
import { NO_MODEL_ADVICE, type Settings } from "../settings/settings.js";
import { openHome } from "../tasks/open-home.js";
import { openTemporal } from "../temporal/connect.js";
import { checkBrowser, checkComputer } from "./check-computer.js";
import { checkKnowledge } from "./check-knowledge.js";
import { checkMcp } from "./check-mcp.js";
import { checkSkills } from "./check-skills.js";
import { listModels } from "./servers.js";

export interface Finding {
  subject: string;
  level: "ok" | "warning" | "problem";
  text: string;
}

type Found = [level: Finding["level"], text: string];

const SMALL_WINDOW = 8192;
const ADD = {
  name: "add",
  description: "Add two numbers.",
  parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
};

/** `isServing`: a server runs in this home, and so has its Temporal. */
export async function* runChecks(
  settings: Settings,
  isServing: boolean,
  say: (line: string) => void,
): AsyncGenerator<Finding> {
  const redact = createRedactor(settings.secrets);
  async function* check(subject: string, look: () => Promise<Found[]>): AsyncGenerator<Finding> {
    const found = await look().catch((error): Found[] => [["problem", messageOf(error)]]);
    for (const [level, text] of found) yield { subject, level, text: redact(text) };
  }
  for (const text of settings.notices) yield { subject: "settings", level: "warning", text };
  yield* check("home", async () => {
    await (await openHome(settings, "stderr")).journal.close();
    return [["ok", settings.home.path]];
  });
  const roster = new Profiles(settings).read();
  yield { subject: "agents", level: "ok", text: roster.profiles.map(({ name }) => name).join(", ") };
  for (const text of roster.faults) yield { subject: "agents", level: "problem", text };
  if (!settings.model) yield { subject: "model", level: "problem", text: NO_MODEL_ADVICE };
  const models = new Models(settings, redact);
  try {
    for (const { id } of settings.models) {
      const endpoint = models.endpointFor({ role: "agent", model: id });
      if (endpoint) yield* check(settings.models.length > 1 ? `model ${id}` : "model", () => checkModel(endpoint));
    }
  } finally {
    await models.close();
  }
  yield* check("temporal", async () => {
    if (isServing && !settings.temporal.address) return [["ok", "the running server has it"]];
    const temporal = await openTemporal(settings, createLog("silent", redact), say);
    await temporal.close();
    return [
      ["ok", settings.temporal.address ? `reached at ${settings.temporal.address}` : "the embedded server starts"],
    ];
  });
  yield* check("sandbox", () => checkComputer(settings, say));
  yield* check("browser", () => checkBrowser(settings, say));
  yield* checkMcp(settings);
  yield* await checkSkills(settings);
  yield* await checkKnowledge(settings);
}

async function checkModel(endpoint: Endpoint): Promise<Found[]> {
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
    signal: new AbortController().signal,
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
  return failure.message.replace(/, then (start Tenax again and )?resume the task\./, ".");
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
