import { z } from "zod";
import { Refusal } from "../core/errors.js";
import { follow, report, timeoutArgument } from "./commands.js";
import { defineTool } from "./tool.js";

export const job = defineTool({
  name: "job",
  description: "Wait for a background job and get its output so far, or kill it.",
  schema: z.object({ id: z.string(), command: z.enum(["wait", "kill"]).default("wait"), timeout: timeoutArgument }),
  isSecondary: true,
  replay: "safe",
  effect: ({ command }) => (command === "wait" ? "read" : "control"),
  headline: ({ id, command }) => `${command} ${id}`,
  async run({ id, command, timeout }, context) {
    const jobs = await context.machine.jobs.background();
    const found = jobs.find((each) => each.id === id);
    if (!found) {
      throw new Refusal(
        "not_found",
        `There is no background job ${id}. The jobs are: ${jobs.map((each) => each.id).join(", ") || "none"}.`,
      );
    }
    if (command === "kill") await found.stop("killed");
    else await follow(found, Date.now() + timeout * 1000, context);
    const observation = await report(found, context);
    return command === "kill"
      ? { text: observation.text }
      : { ...observation, isWait: found.state.phase === "running" };
  },
});
