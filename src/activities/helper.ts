import { type CallRef, followUp, ofKind } from "../core/entries.js";
import type { ToolContext } from "../tools/tool.js";
import type { ModelCalls } from "./model-calls.js";

/** The `helper` role for one call, if the settings give it a model. Its replies are stored, and not asked for again. */
export function helperFor(calls: ModelCalls, call: CallRef): ToolContext["askHelper"] {
  const { journal } = calls.dependencies;
  if (!calls.hasHelper) return undefined;
  let asked = 0;
  return async (system, text) => {
    const position = followUp(call.position, asked++);
    const stored = async (reader: Pick<typeof journal, "turn">) =>
      ofKind(await reader.turn(call), "help").find((entry) => entry.position === position)?.body.text;
    const outcome =
      (await stored(journal)) ??
      (await calls.ask(
        { role: "helper", system, messages: [{ role: "user", text }], tools: [] },
        async (completion, change) => {
          if ("failure" in completion) return completion.failure;
          await change.append(call.thread, {
            turn: call.turn,
            kind: "help",
            position,
            body: { text: completion.reply.text },
          });
          return (await stored(change)) ?? "";
        },
      ));
    if (typeof outcome === "string") return outcome;
    throw new Error(`The helper model did not answer. ${outcome.message}`);
  };
}
