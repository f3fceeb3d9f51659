import { z } from "zod";
import { runCommand, timeoutArgument, withoutNoTimeout } from "./commands.js";
import { defineTool } from "./tool.js";

const SILENT = "It ran, and printed nothing. A value shows only through print().";

export const pythonExecute = defineTool({
  name: "python_execute",
  description:
    "Run Python code in the workspace. The code is not saved. Print what you want to see. Only files persist between calls.",
  schema: z.object({ code: z.string().min(1), timeout: timeoutArgument }),
  replay: "attach",
  effect: () => "command",
  headline: ({ code }) => code,
  normalize: withoutNoTimeout,
  async run({ code, timeout }, context) {
    const ran = await runCommand({ code, in: (room) => room.python(code, context.call.thread) }, timeout, context);
    // Models expect a notebook, which shows the last value.
    return ran.text === "[exit code 0]" ? { ...ran, text: `${SILENT}\n${ran.text}` } : ran;
  },
});
