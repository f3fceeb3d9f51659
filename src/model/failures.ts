// The one place where a provider's error becomes something to do. ./quirks.ts has those that a changed request cures.
import type { ModelFailure } from "../core/model-failure.js";
import { oneLine } from "../core/text.js";
import { DEFAULT_MODEL, type ModelSettings, settingOf } from "../settings/models.js";
import type { Complaint } from "./provider-error.js";

export interface Diagnosis extends ModelFailure {
  /** For an overflow: the window, where it is stated; `false` where the error says nothing about the window. */
  window?: number | false;
}

const anyOf = (...wordings: string[]) => new RegExp(wordings.join("|"), "i");

const OVERFLOW = anyOf(
  "context_length_exceeded|exceed_context_size|max_seq_len|max_total_tokens",
  "maximum (context|model|prompt|allowed|allowed input) length",
  "(longer|greater) than the (model's )?context",
  "exceeds? (the )?(available )?context|context size has been exceeded|exceeded model token limit",
  "(prompt|input) (is )?too long|input token count.*(exceeds|supports up to)|range of input length",
  "too many total text bytes|exceed your context limit",
);
const NO_CREDIT = anyOf("credit balance|API usage limits|spend_limit|Arrearage");
const FILTERED = anyOf(
  '"content_filter"|ResponsibleAIPolicy|data_inspection_failed|policy_violation|bio_policy|usage polic|flagged|Request blocked',
);
export const UNPARSED_CALL = anyOf(
  "error parsing tool call|tool_use_failed|XML syntax error",
  "failed to parse (tool call|input at|JSON:|XML:)|output that does not match the expected",
);
const STATED_WINDOWS = [
  /"n_ctx":\s*(\d+)/,
  /maximum (?:context|prompt|model|allowed) length (?:is |of )?\(?(\d+)/i,
  /context (?:size|length) \((\d+)/i,
  /range of input length should be \[\d+, ?(\d+)\]/i,
  /(?:max_seq_len|input length of|tokens allowed|supports up to|model token limit:) ?\(?(\d+)/i,
  /(?:\d+ tokens|\+ \d+) > (\d+)/,
];
const UNKNOWN_MODEL =
  /model_not_found|DeploymentNotFound|model\b.{0,120}(not (be )?found|not exist)|(unknown|invalid|no such|not a valid) model|model identifier is invalid|not_found_error.*model:/i;
const DAILY_QUOTA_MS = 3600_000;
const LONGEST_WAIT_MS = 7 * 86_400_000;

export function classify(complaint: Complaint, model: ModelSettings): Diagnosis {
  const { status, message, text } = complaint;
  const said = `${status}: ${oneLine(message, 250)}`;
  const refused = (advice: string): Diagnosis => ({ kind: "refused", message: advice });
  // That screen leaves an empty variable's name with the keys that it saves.
  const isFromPage = model.id === DEFAULT_MODEL && model.keyVariable === "";
  const then = `${isFromPage ? "on the Model screen, then" : "then start Tenax again and"} resume the task.`;

  const overflow = overflowIn(complaint);
  if (overflow) return { kind: "overflow", message: `The request is too large for the model (${said}).`, ...overflow };
  // OpenRouter's 402 clears once the calls that are under way have ended.
  if (/in_flight_budget/.test(text)) return throttled(complaint, said);
  // DashScope gives its rate limit OpenAI's code for an empty account.
  const isOutOfQuota = /insufficient_quota/.test(text) && !/#token-limit|Allocated quota/i.test(text);
  if (status === 402 || isOutOfQuota || NO_CREDIT.test(text)) {
    return { kind: "billing", message: `The account's credit is spent (${said}). Add credit, then resume the task.` };
  }
  if (status === 429) return throttled(complaint, said);
  if (UNPARSED_CALL.test(text))
    return { kind: "garbled", message: `The server could not parse the model's tool call (${said}).` };
  if (FILTERED.test(text)) return filtered(said);
  if (status < 500 && status !== 401 && UNKNOWN_MODEL.test(text)) {
    return refused(
      `The endpoint does not know the model "${model.name}" (${said}). Correct ${settingOf(model, "model")}, ${then}`,
    );
  }
  if (status === 401 || status === 403 || (status === 400 && /api[ _]key/i.test(message))) {
    const key = model.protocol === "bedrock" ? "the AWS credentials" : settingOf(model, "api_key");
    return refused(`The endpoint refused the key (${said}). Correct ${key}, ${then}`);
  }
  if (status === 404 || status === 405) {
    const settings = `${settingOf(model, "base_url")} or ${settingOf(model, "model")}`;
    return refused(`The endpoint has no such route or model (${said}). Correct ${settings}, ${then}`);
  }
  const isTemplateFault = /must be at the beginning|jinja|raise_exception|chat template/i.test(text);
  if ((status >= 500 && !isTemplateFault) || [408, 409, 424].includes(status)) {
    return { kind: "outage", message: `The model's endpoint failed (${said}).`, retryAfterMs: retryAfter(complaint) };
  }
  return refused(`The model's endpoint refused the request (${said}).`);
}

export function filtered(said: string): Diagnosis {
  const advice = "Send the task a message that rewords the request, or use another model, and it goes on.";
  return { kind: "filtered", message: `The provider's content filter stopped the reply (${said}). ${advice}` };
}

export function overflowIn({ status, text }: Complaint): Pick<Diagnosis, "window"> | undefined {
  // One request that is larger than a whole minute's allowance never passes, however long it waits.
  const [limit = 0, requested = 0] = [/Limit:? (\d+)/, /Requested:? ~?(\d+)/].map((pattern) =>
    Number(pattern.exec(text)?.[1]),
  );
  if (requested > limit && /tokens per min|TPM/i.test(text)) return { window: limit };
  if (status === 429) return undefined;
  if (!OVERFLOW.test(text)) return status === 413 && !/rate_limit/.test(text) ? { window: false } : undefined;
  const stated = STATED_WINDOWS.map((pattern) => Number(pattern.exec(text)?.[1])).find((tokens) => tokens >= 512);
  return { window: stated };
}

function throttled(complaint: Complaint, said: string): Diagnosis {
  const delay = retryAfter(complaint);
  if (!/PerDay|per day|\bTPD\b|\bRPD\b/.test(complaint.text)) {
    return { kind: "throttled", message: `The model's rate limit was reached (${said}).`, retryAfterMs: delay };
  }
  // A daily quota can come with a delay of seconds.
  const retryAfterMs = Math.max(delay ?? 0, DAILY_QUOTA_MS);
  return { kind: "throttled", message: `The model's daily quota is spent (${said}).`, retryAfterMs };
}

function retryAfter({ headers, text }: Complaint): number | undefined {
  const given = headers["retry-after"] ?? "";
  const forms = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    Number(given || Number.NaN) * 1000,
    Date.parse(given) - Date.now(),
    Number(/retryDelay\\?":\s*\\?"([\d.]+)s/.exec(text)?.[1]) * 1000,
  ];
  const delay = forms.find(Number.isFinite);
  return delay === undefined ? undefined : Math.min(Math.max(Math.ceil(delay), 100), LONGEST_WAIT_MS);
}
