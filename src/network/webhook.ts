// One signed request, as the Standard Webhooks specification describes it.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { messageOf } from "../core/errors.js";
import { destinationOf } from "../core/hosts.js";
import type { TaskNetwork } from "../core/task.js";
import { waitAtMost } from "../core/time-limit.js";
import type { NetworkSettings } from "../settings/network.js";
import { VERSION } from "../settings/version.js";
import { Blocked, Egress } from "./egress.js";
import { policyOf } from "./policy.js";

const TIME_LIMIT_MS = 20_000;
const LOOKUP_MS = 3000;
const LONGEST_RETRY_AFTER_MS = 24 * 3_600_000;

export interface Failure {
  fault: string;
  isFinal?: boolean;
  retryAfterMs?: number;
}

export class WebhookEndpoint {
  private readonly egress: Egress;

  constructor(
    private readonly url: URL,
    settings: NetworkSettings,
    network: TaskNetwork | undefined,
  ) {
    // "none" shuts in what the model does. This address is the user's choice, so only the rules for hosts hold.
    this.egress = new Egress(policyOf(settings, typeof network === "object" ? network : "public"));
  }

  /** Why the rules forbid it, if they do. A name that is not found now may be found when it is needed. */
  whyClosed(): Promise<string | undefined> {
    const checked = this.egress.check(destinationOf(this.url)).then(
      () => undefined,
      (error) => (error instanceof Blocked ? error.message : undefined),
    );
    return waitAtMost(LOOKUP_MS, checked);
  }

  /** Nothing if the receiver took it. */
  async post(id: string, body: string, key: Uint8Array, timeLimitMs = TIME_LIMIT_MS): Promise<Failure | undefined> {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const headers = {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(body),
      "user-agent": `Tenax/${VERSION}`,
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`,
    };
    const signal = AbortSignal.timeout(timeLimitMs);
    try {
      const request = await this.egress.request(this.url, "POST", headers, signal);
      // A receiver may answer and hang up before it has read the whole body.
      request.on("error", () => {});
      const [response] = await once(request.end(body), "response");
      request.destroy();
      return failureOf(response);
    } catch (error) {
      return { fault: signal.aborted ? `It gave no answer in ${timeLimitMs / 1000} s.` : messageOf(error) };
    }
  }
}

function failureOf({ statusCode = 0, headers }: IncomingMessage): Failure | undefined {
  if (statusCode >= 200 && statusCode < 300) return undefined;
  const after = headers["retry-after"] ?? "";
  const ms = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return {
    fault: `It answered ${statusCode}${statusCode < 400 ? ", and redirects are not followed" : ""}.`,
    isFinal: statusCode === 410,
    retryAfterMs: ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined,
  };
}
