// Keeps one Socket Mode connection. The SDK's own reconnection gives up at the first network error, with a rejection
// that nobody can catch, so it is off.
import { setTimeout as sleep } from "node:timers/promises";
import { SocketModeReceiver, type SocketModeReceiverOptions } from "@slack/bolt";
import { messageOf, rootCause } from "../../../core/errors.js";
import { oneLine } from "../../../core/text.js";
import type { Log } from "../../../settings/log.js";
import { isBadToken, reasonOf, retryAfterMsOf, type SlackApi } from "./api.js";

const HELLO_MS = 60_000;
const PONG_MS = 15_000;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;

export interface Envelope {
  type: string;
  body: unknown;
  ack(): Promise<void>;
}

interface Line extends Pick<SocketModeReceiverOptions, "appToken" | "dispatcher"> {
  api: SlackApi;
  log: Log;
  signal: AbortSignal;
  take(envelope: Envelope): void;
}

export async function stayConnected(line: Line): Promise<void> {
  const { api, log, signal } = line;
  let reported: string | undefined;
  let waitMs = 0;
  while (!signal.aborted) {
    const began = Date.now();
    let token = "bot_token";
    let askedMs = 0;
    try {
      await api.self();
      token = "app_token";
      await connectOnce(line, () => {
        log[reported ? "info" : "debug"]("Connected to Slack");
        reported = undefined;
        waitMs = 0;
      });
    } catch (error) {
      // An app-level token may have been made without connections:write.
      const isRefused = isBadToken(error) || reasonOf(error) === "missing_scope";
      const problem = isRefused
        ? `Slack refuses slack.${token} (${reasonOf(error)}). Correct it, and start Tenax again.`
        : "Slack cannot be reached. Tenax keeps trying.";
      if (problem !== reported && !signal.aborted)
        log[isRefused ? "error" : "warn"]({ cause: oneLine(messageOf(rootCause(error)), 200) }, problem);
      reported = problem;
      askedMs = retryAfterMsOf(error);
    }
    const hasLasted = !reported && Date.now() - began > LONGEST_WAIT_MS;
    waitMs = hasLasted ? 0 : Math.min(waitMs * 2 || FIRST_WAIT_MS, LONGEST_WAIT_MS);
    await sleep(Math.max(waitMs, askedMs), undefined, { signal }).catch(() => {});
  }
}

/** Resolves when a connection that was made has ended. */
async function connectOnce({ api, appToken, dispatcher, signal, take }: Line, onHello: () => void): Promise<void> {
  signal.throwIfAborted();
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher,
    logger: api.options.logger,
    autoReconnectEnabled: false,
    clientPingTimeout: PONG_MS,
    installerOptions: { clientOptions: api.options },
  });
  let failure: unknown = new Error("The connection closed before Slack's greeting.");
  client.on("error", (error) => {
    failure = error;
  });
  client.on("slack_event", take);
  const ended = new Promise((resolve) => client.once("disconnected", resolve));
  const hangUp = () => void client.disconnect();
  const timer = setTimeout(hangUp, HELLO_MS);
  signal.addEventListener("abort", hangUp);
  try {
    await client.start().catch((error) => Promise.reject(error ?? failure));
    clearTimeout(timer);
    onHello();
    await ended;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", hangUp);
  }
}
