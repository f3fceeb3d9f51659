// A closing turn gets a task's structured output from a model that does not hand it over by itself: it is offered
// `terminate` alone, and must call it. Small models answer in words, or go on reading what they have read.
import { type Entry, NOTE, ofKind, ROOT_THREAD } from "../core/entries.js";
import { objectOf } from "../core/json.js";
import type { TaskRecord } from "../core/task-record.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import { numberOf, type Window } from "../model/transcript.js";

export const LAST_WORD =
  "Your work stops here, because you keep repeating yourself. Call terminate now. If the results above hold the output, fill it in, with status success.";

export const owesOutput = ({ spec, state }: TaskRecord, thread: string) =>
  thread === ROOT_THREAD && spec.outputSchema !== undefined && !state.hasGivenOutput;

export const isLastWord = (turn: Entry[]) => ofKind(turn, "note").some(({ position }) => position === NOTE.lastWord);

export function isClosing({ turns }: Window, turn: number): boolean {
  const at = (number: number) => turns.findLast((each) => numberOf(each) === number) ?? [];
  // A person's message may ask for more work.
  if (ofKind(at(turn), "message").length > 0) return false;
  return isLastWord(at(turn)) || ofKind(at(turn - 1), "verdict").some(({ body }) => body.lacksOutput);
}

/** Nothing for an agent that has no `terminate`. */
export function closingTools(offered: ToolDefinition[]): ToolDefinition[] | undefined {
  const terminate = offered.find(({ name }) => name === "terminate");
  if (!terminate) return undefined;
  // A model that has found a failure takes that word for the status of its own work.
  const properties = {
    ...objectOf(terminate.parameters.properties),
    status: { type: "string", enum: ["success", "blocked"] },
  };
  const parameters = { ...terminate.parameters, properties, required: ["status", "output"] };
  return [
    { ...terminate, description: "Hand over your result. success: you have one. blocked: you have none.", parameters },
  ];
}
