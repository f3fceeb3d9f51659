import { z } from "zod";
import type { JsonObject } from "../../core/json.js";

export const ACTIONS = [
  "open",
  "read",
  "click",
  "type",
  "select",
  "press",
  "hover",
  "back",
  "wait",
  "tab",
  "dialog",
  "upload",
  "evaluate",
  "screenshot",
] as const;

export const actionSchema = z.object({
  action: z.enum(ACTIONS),
  url: z.string().trim().max(8000).optional().describe("open: an address, or an HTML file in the workspace"),
  ref: z
    .string()
    .max(300)
    .optional()
    .describe("click, type, select, hover: an element's ref in the last snapshot, such as e12"),
  text: z
    .string()
    .max(100_000)
    .optional()
    .describe(
      "type: the text. select: the option. press: a key, such as Enter. read: only lines with this. wait: until this shows. dialog: accept, dismiss, or a prompt's answer. upload: a file's path, once its button was clicked. evaluate: JavaScript",
    ),
  submit: z.boolean().optional().describe("type: press Enter after it"),
  number: z.number().nonnegative().optional().describe("read: the part. wait: seconds. tab: the tab to go to"),
});

export type Action = z.output<typeof actionSchema>;

/** These change nothing on a site, so they may be repeated after a crash. */
export const onlyLooks = ({ action }: Action) => ["open", "read", "wait", "screenshot"].includes(action);

/** What other agents' browsers call them. A snapshot has the whole page, so to scroll is to read on. */
const ALIASES = new Map(
  Object.entries({ navigate: "open", goto: "open", go_to_url: "open", fill: "type", snapshot: "read", scroll: "read" }),
);

/** Models also fill the arguments that an action does not use with empty values. */
export function normalize({ action, url, ref, ...rest }: JsonObject): JsonObject {
  const meant = ALIASES.get(String(action)) ?? action ?? (url && "open");
  // No other action goes there, so it must not count as opened.
  return { ...rest, action: meant, url: (meant === "open" && url) || undefined, ref: ref || undefined };
}
