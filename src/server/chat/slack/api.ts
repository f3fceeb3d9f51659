// Slack's Web API, with its failures in the gateway's terms. Nothing is tried again here.
import { type Logger, LogLevel, webApi } from "@slack/bolt";
import { Refusal } from "../../../core/errors.js";
import { formatBytes } from "../../../core/text.js";
import type { SlackSettings } from "../../../settings/chat.js";
import type { Log } from "../../../settings/log.js";
import { Throttled, Undeliverable } from "../chat.js";

const CALL_MS = 30_000;
const TRANSFER_MS = 300_000;
const DEFAULT_WAIT_SECONDS = 30;

/** A token can be put right, and then what waited is sent. */
const BAD_TOKEN = /^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired|not_allowed_token_type)$/;
const PASSING = /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|team_added_to_org)$/;

/** Slack's own name for why it refused. A page from a proxy has none. */
export function reasonOf(error: unknown): string {
  if (error instanceof Undeliverable) return reasonOf(error.cause);
  return error instanceof webApi.WebAPIPlatformError && /^\w+$/.test(error.data.error) ? error.data.error : "";
}

export const isBadToken = (error: unknown): boolean => BAD_TOKEN.test(reasonOf(error));

export function retryAfterMsOf(error: unknown): number {
  if (error instanceof Throttled) return error.retryAfterMs;
  return error instanceof webApi.WebAPIRateLimitedError ? error.retryAfter * 1000 : 0;
}

/** Whether a file's address is Slack's, or at the configured URL. A file that is only linked may be anywhere. */
export function isSlacks(address: string, configured?: string): boolean {
  const url = URL.parse(address);
  if (!url) return false;
  if (configured && url.origin === URL.parse(configured)?.origin) return true;
  return url.protocol === "https:" && url.port === "" && /(^|\.)slack(-gov)?\.com$/.test(url.hostname);
}

/** The SDK repeats at every try what is reported once elsewhere. Its own debugging holds whole messages and tickets. */
function loggerOf(log: Log): Logger {
  const write = (...parts: unknown[]) => log.debug(`Slack's SDK: ${parts.join(" ")}`);
  const drop = () => {};
  return {
    ...{ error: write, warn: write, info: write, debug: drop },
    ...{ getLevel: () => LogLevel.INFO, setLevel: drop, setName: drop },
  };
}

export class SlackApi {
  readonly options: webApi.WebClientOptions;
  private readonly client: webApi.WebClient;
  /** Slack limits each method apart, for all channels together. */
  private readonly closedUntil = new Map<string, number>();
  private bot?: string;

  constructor(
    private readonly settings: SlackSettings,
    private readonly send: typeof fetch,
    log: Log,
  ) {
    this.options = {
      slackApiUrl: settings.url || undefined,
      fetch: send,
      logger: loggerOf(log),
      timeout: CALL_MS,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
    };
    this.client = new webApi.WebClient(settings.botToken, this.options);
  }

  async call<Result = webApi.WebAPICallResult>(method: string, args: object = {}): Promise<Result> {
    const waitMs = (this.closedUntil.get(method) ?? 0) - Date.now();
    if (waitMs > 0) throw new Throttled(waitMs);
    try {
      return (await this.client.apiCall(method, { ...args })) as Result;
    } catch (error) {
      if (error instanceof webApi.WebAPIRateLimitedError) {
        this.closedUntil.set(method, Date.now() + retryAfterMsOf(error));
        throw new Throttled(retryAfterMsOf(error));
      }
      const reason = reasonOf(error);
      if (!reason || PASSING.test(reason) || BAD_TOKEN.test(reason)) throw error;
      throw new Undeliverable(`Slack refused ${method}: ${reason}.`, { cause: error });
    }
  }

  /** The bot's id as a user. */
  async self(): Promise<string> {
    this.bot ??= (await this.call<{ user_id: string }>("auth.test")).user_id;
    return this.bot;
  }

  async download(address: string, maxBytes: number): Promise<Uint8Array> {
    if (!isSlacks(address, this.settings.url)) throw new Refusal("invalid", "Slack does not hold the file itself.");
    const response = await this.transfer(address, { headers: { authorization: `Bearer ${this.settings.botToken}` } });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Refusal("forbidden", `Slack answered ${response.status} for the file. The app needs files:read.`);
    }
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of response.body ?? []) {
      size += piece.length;
      if (size > maxBytes) throw new Refusal("too_large", `The file is larger than ${formatBytes(maxBytes)}.`);
      pieces.push(piece);
    }
    return Buffer.concat(pieces);
  }

  /** Gives the id of a file that is not yet shared. */
  async upload(filename: string, bytes: Uint8Array): Promise<string> {
    const { upload_url, file_id } = await this.call<{ upload_url: string; file_id: string }>(
      "files.getUploadURLExternal",
      { filename, length: bytes.length },
    );
    if (!isSlacks(upload_url, this.settings.url)) throw new Undeliverable("The address to upload to is not Slack's.");
    const response = await this.transfer(upload_url, { method: "POST", body: bytes });
    await response.body?.cancel();
    if (!response.ok) throw new Undeliverable(`Slack answered ${response.status} to an upload.`);
    return file_id;
  }

  /** It follows no redirect, which could lead away from Slack. */
  private async transfer(address: string, init: RequestInit): Promise<Response> {
    const signal = AbortSignal.timeout(TRANSFER_MS);
    const response = await this.send(address, { ...init, redirect: "manual", signal });
    if (response.status !== 429 && response.status < 500) return response;
    await response.body?.cancel();
    if (response.status !== 429) throw new Error(`Slack answered ${response.status} for a file.`);
    throw new Throttled((Number(response.headers.get("retry-after")) || DEFAULT_WAIT_SECONDS) * 1000);
  }
}
