import { z } from "zod";
import { defineTool } from "./tool.js";

export const askHuman = defineTool({
  name: "ask_human",
  description: "Ask the user a question and wait for the answer, however long that takes.",
  schema: z.object({ inquire: z.string().trim().min(1).max(10_000).describe("The question") }),
  isSecondary: true,
  replay: "safe",
  effect: () => "control",
  headline: ({ inquire }) => inquire,
  run: async ({ inquire }, { answer }) => (answer === undefined ? { question: inquire } : { text: answer }),
});
