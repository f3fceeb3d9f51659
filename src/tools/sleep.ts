import { z } from "zod";
import { Refusal } from "../core/errors.js";
import { defineTool } from "./tool.js";

const MAX_SECONDS = 366 * 24 * 3600;

export const sleep = defineTool({
  name: "sleep",
  description:
    "Wait for seconds or weeks, at no cost. A message from the user ends the wait. For a long command, give bash a long timeout instead.",
  schema: z.object({
    seconds: z.number().nonnegative().max(MAX_SECONDS).optional(),
    until: z.iso
      .datetime({ offset: true })
      .optional()
      .describe("In place of seconds, such as 2030-01-31T09:00:00+08:00"),
  }),
  isSecondary: true,
  replay: "safe",
  effect: () => "control",
  headline: ({ seconds, until }) => until ?? `${seconds} s`,
  normalize: (args) => ({ ...args, until: args.until || undefined }),
  async run({ seconds, until }) {
    const wanted = until ? Math.max(0, Date.parse(until) - Date.now()) / 1000 : seconds;
    if (wanted === undefined || wanted > MAX_SECONDS)
      throw new Refusal("invalid", "Give seconds or until, at most a year ahead.");
    return { sleepSeconds: wanted };
  },
});
