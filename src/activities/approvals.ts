// Whether a call may run: by the settings' rules, by the task's own, or by a person's word.
import { posix } from "node:path";
import { type Decision, decide, describeRule, type JudgedCall } from "../core/approval-rules.js";
import { objectOf } from "../core/json.js";
import type { TaskRecord } from "../core/task-record.js";
import { shellParts } from "../tools/shell-parts.js";
import type { Tool } from "../tools/tool.js";
import type { Dependencies } from "./dependencies.js";

export function decideOn(dependencies: Dependencies, task: TaskRecord, tool: Tool, given: unknown): Decision {
  const { rules, boxes } = dependencies;
  const effect = tool.effect(given);
  if (effect === "control" || tool.isRecorded?.(given)) return { verdict: "allow" };
  const isRisky = tool.isDestructive || (effect === "command" && boxes.computer.asksFirst);
  const usually = task.spec.approvals === "ask" && effect !== "read" ? "ask always" : isRisky ? "ask" : "allow";
  if (usually === "allow" && rules.ask.length + rules.deny.length === 0) return { verdict: "allow" };

  const args = { ...objectOf(given) };
  // `docs/../.env` must not pass for `docs/*`.
  if (typeof args.path === "string") {
    const path = posix.normalize(args.path);
    const root = ["/workspace/", `${dependencies.machine(task.id).dirs.workspace}/`].find((each) =>
      path.startsWith(each),
    );
    args.path = path.slice(root?.length);
  }
  const parts: Pick<JudgedCall, "parts" | "partsOf"> =
    tool.name === "bash"
      ? { partsOf: "command", parts: shellParts(String(args.command)) }
      : { parts: [{ text: tool.subject?.(args) ?? tool.headline(args) }] };
  return decide(rules, task.state.granted ?? [], { tool: tool.name, args, usually, ...parts });
}

export function describeDenial({ rule }: Extract<Decision, { verdict: "deny" }>): string {
  return `The user's rule ${describeRule(rule)} denies this, and it was not run. Do not try to get around the rule.`;
}
