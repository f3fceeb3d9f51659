// Has the helper model say a thin request in the words that a runbook would use.
import { messageOf } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import type { ToolContext } from "../tools/tool.js";
import { tellingWordsIn } from "./relevance.js";

const THIN = { chars: 300, words: 6 };

const SYSTEM = `You turn a short request into a search query for a team's runbooks and notes. Reply with one line of up to \
twelve key words: the request's own names and codes, unchanged, and the technical terms that a runbook on it would use. \
If the request is not in English, give the terms in its language and in English. Do not answer the request.`;

export async function rewritten(
  prompt: string,
  askHelper: NonNullable<ToolContext["askHelper"]>,
): Promise<{ query?: string; notice?: string }> {
  const words = prompt.length <= THIN.chars ? tellingWordsIn(prompt) : 0;
  // A greeting has none, and is to cost one model call.
  if (words === 0 || words > THIN.words) return {};
  try {
    return { query: oneLine(await askHelper(SYSTEM, prompt), THIN.chars) || undefined };
  } catch (error) {
    return { notice: `Knowledge was searched with the request as it stands. ${oneLine(messageOf(error), 300)}` };
  }
}
