import { z } from "zod";
import { callKey } from "../core/entries.js";
import { type Command, runCommand, startJob, timeoutArgument, withoutNoTimeout } from "./commands.js";
import { defineTool } from "./tool.js";

export const bash = defineTool({
  name: "bash",
  description: "Run a bash command. The folder and variables persist between calls. There is no input and no terminal.",
  schema: z.object({
    command: z
      .string()
      .min(1)
      .refine((text) => !text.includes("\0"), "has a NUL character"),
    timeout: timeoutArgument,
    background: z.boolean().optional().describe("Return at once and leave it running. Use this instead of &"),
  }),
  replay: "attach",
  effect: () => "command",
  headline: ({ command }) => command,
  normalize: withoutNoTimeout,
  async run({ command, timeout, background }, context) {
    const { machine, call } = context;
    const job: Command = {
      code: command,
      in: (room) => room.bash(command, { thread: call.thread, keep: !background }),
    };
    if (!background) return runCommand(job, timeout, context);
    await machine.jobs.noteBackground(callKey(call));
    const { id } = await startJob(job, context);
    return { text: `Started background job ${id}. Call job with this id to wait for its output, or to kill it.` };
  },
});
