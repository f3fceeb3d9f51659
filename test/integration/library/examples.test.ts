import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ROOT, Tenax } from "../../support/tenax.js";

const user = new Tenax();
afterAll(() => user.dispose());

test.each([
  ["client.js", /^> ask_human: Which region\?\n> bash: awk .*\ncompleted: The total is in total.txt.\n42\n/],
  ["tool.js", /^refund: \{.*"cents": 450.*The shop says \{"order":"A-17","refunded":450\}\nreceipts\/A-17.txt\n$/s],
  ["workflow.js", /^Sent to billing.\n$/],
  ["refund.test.js", /pass 2\n/],
])("the example %s runs with no key, and ends by itself", async (name, printed) => {
  const { code, stdout, stderr } = await user.spawn([process.execPath, join(ROOT, "examples/library", name)]).done;
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: expect.stringMatching(printed) });
});
