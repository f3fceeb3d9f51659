import { z } from "zod";
import { runCommand, timeoutArgument } from "./commands.js";
import { defineTool } from "./tool.js";

export const pythonExecute = defineTool({
  name: "python_execute",
  description: "Run a Python script in the workspace. Print what you want to see. Only files persist between calls.",
  schema: z.object({ code: z.string().min(1), timeout: timeoutArgument }),
  replay: "attach",
  effect: () => "command",
  headline: ({ code }) => code,
  async run({ code, timeout }, context) {
    return runCommand({ code, in: (room) => room.python(code, context.call.thread) }, timeout, context);
  },
});
