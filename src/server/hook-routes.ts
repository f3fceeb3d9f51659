import type { OpenAPIHono } from "@hono/zod-openapi";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { ALERT_SOURCES, type AlertReceipt, type AlertSource } from "../core/alerts.js";
import { messageOf } from "../core/errors.js";
import { formatBytes } from "../core/text.js";
import { readNotification } from "../tasks/alerts/notifications.js";
import type { Services } from "../tasks/services.js";
import { problem } from "./problems.js";
import { answer, body, refusals } from "./shapes.js";

const MAX_BYTES = 4 * 1024 * 1024;

const receiptSchema = z
  .object({
    tasks: z.array(z.string()).describe("The tasks that have these alerts, or had"),
    new: z.int(),
    repeated: z.int(),
    resolved: z.int(),
    unknown: z.int().describe("Resolutions of alerts that never came"),
    held: z.int().describe("They wait for room under a cap"),
    notQuoted: z.int().describe("They belong to a task that had no room to quote them"),
  })
  .meta({ id: "AlertReceipt" }) satisfies z.ZodType<AlertReceipt>;

export function addHookRoutes(app: OpenAPIHono, { alerts, home }: Services): void {
  const limit = bodyLimit({
    maxSize: MAX_BYTES,
    onError: () => problem(413, `A notification may have ${formatBytes(MAX_BYTES)}. In Alertmanager, set max_alerts.`),
  });
  for (const source of Object.keys(ALERT_SOURCES) as AlertSource[]) {
    const [path, name] = [`/v1/hooks/${source}`, ALERT_SOURCES[source]];
    // Only described here, and read as text below, because HertzBeat's body is not quite JSON.
    app.openAPIRegistry.registerPath({
      method: "post",
      path,
      operationId: `notifyFrom${name}`,
      summary: `Investigate the alerts in a webhook of ${name}'s`,
      request: { body: body(`As ${name} sends it`, z.looseObject({ alerts: z.array(z.looseObject({})) })) },
      responses: { 200: answer("They are stored", receiptSchema), ...refusals },
    });
    app.post(path, limit, async (c) => {
      const notified = await c.req
        .text()
        .then((text) => readNotification(source, text))
        .catch((error) => {
          // A sender does not try this again, and nobody reads the answer.
          home.log.warn(`A notification was refused. ${messageOf(error)}`);
          throw error;
        });
      const { receipt, fault } = await alerts.receive(notified);
      return fault ? problem(503, `The alerts are stored, but their task cannot be made. ${fault}`) : c.json(receipt);
    });
  }
}
