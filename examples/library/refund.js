// A tool. To give it to your Tenax, copy this file beside tenax.toml and add:  [tools] modules = ["refund.js"]
import { defineTool, z } from "tenax/tool";

export default defineTool({
  name: "refund",
  description: "Refund an order, and write a receipt.",
  schema: z.object({ order: z.string().regex(/^A-\d+$/), cents: z.int().positive() }),
  replay: "attach",
  needsApproval: true,
  async run({ order, cents }, { idempotencyKey, files }) {
    // A real one sends the key to its payment service, which then pays once even if this runs twice.
    await files.write(`receipts/${order}.txt`, `Refunded ${cents} cents. Reference ${idempotencyKey}\n`);
    return { order, refunded: cents };
  },
});
