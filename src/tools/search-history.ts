import { z } from "zod";
import { type Entry, ofKind } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { sliceText } from "../core/text.js";
import { defineTool } from "./tool.js";

const NAME = "search_history";
const HEADING = "From your history";
const MAX_HITS = 10;
const LOOKED_AT = 60;
const AROUND = 200;

export const searchHistory = defineTool({
  name: NAME,
  description:
    "Find text in your own earlier turns, also those that were dropped or shortened. Or give a turn to read it.",
  schema: z.object({
    query: z.string().trim().max(200).optional().describe("Words that must all occur"),
    turn: z.int().positive().optional(),
  }),
  isSecondary: true,
  replay: "safe",
  effect: () => "read",
  headline: ({ query, turn }) => query || `turn ${turn}`,
  async run({ query, turn }, { history }) {
    if (turn !== undefined && !query) {
      const texts = (await history.turn(turn)).map(textOf).filter(Boolean);
      return { text: `${HEADING}, turn ${turn}:\n${texts.join("\n\n") || "There is nothing."}` };
    }
    if (!query) throw new Refusal("invalid", "Give a query or a turn.");
    const words = query.toLowerCase().split(/\s+/);
    const hits = (await history.search(query.split(/\s+/), LOOKED_AT)).flatMap((entry) => {
      const text = textOf(entry);
      const lower = text.toLowerCase();
      if (!words.every((word) => lower.includes(word))) return [];
      const at = Math.max(lower.indexOf(query.toLowerCase()), 0) || lower.indexOf(words[0] ?? "");
      return `[Turn ${entry.turn}, ${entry.kind}] ${sliceText(text, Math.max(at - AROUND, 0), at + query.length + AROUND)}`;
    });
    return { text: `${HEADING}, newest first:\n${hits.slice(0, MAX_HITS).join("\n\n") || "Nothing matches."}` };
  },
});

/** Earlier searches are left out, or each would find the last. */
function textOf(entry: Entry): string {
  const reply = ofKind([entry], "reply")[0]?.body;
  if (!reply)
    return entry.kind !== "compaction" && "text" in entry.body && !entry.body.text.startsWith(HEADING)
      ? entry.body.text
      : "";
  const calls = reply.calls.filter(({ name }) => name !== NAME);
  return [reply.text, ...calls.map((call) => `${call.name} ${JSON.stringify(call.arguments)}`)]
    .filter(Boolean)
    .join("\n");
}
