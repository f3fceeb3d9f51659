// What a task's webhook may be, and what is sent to it.
import { randomBytes } from "node:crypto";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal, SetupError, unlessGone } from "../core/errors.js";
import type { NewTask, Task } from "../core/task.js";
import { liveStatus, publicTask, type TaskRecord } from "../core/task-record.js";
import { clip } from "../core/text.js";
import type { Retry, Try } from "../core/webhook.js";
import { WebhookEndpoint } from "../network/webhook.js";
import type { Settings } from "../settings/settings.js";
import type { Journal } from "../store/journal.js";
import type { OpenHome } from "./open-home.js";
import { shareSecret } from "./shared-secrets.js";

const PREFIX = "whsec_";
const KEY_FILE = "webhook-secret";
const SHORTEST_KEY_BYTES = 16;
/** An answer comes just before its task's end, with at most the changes of its steps in between. */
const EVENTS_BEFORE_END = 100;

export async function checkWebhook(settings: Settings, url: string, network: NewTask["network"]): Promise<void> {
  const refuse = (why: string) => new Refusal("invalid", `webhook: ${why}`);
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol))
    throw refuse(`${JSON.stringify(clip(url, 100))} is not an address that begins with http:// or https://.`);
  if (parsed.username || parsed.password)
    throw refuse("The address has a user or a password. Leave them out, and check the webhook's signature instead.");
  const closed = await new WebhookEndpoint(parsed, settings.network, network).whyClosed();
  if (closed) throw refuse(closed);
}

/** `loadWebhookKey`, once the home has the cluster's. */
export async function openWebhookKey(home: OpenHome): Promise<Buffer> {
  const { settings, journal } = home;
  const own = loadWebhookKey(settings);
  if (!journal.isShared || settings.webhookSecret !== undefined) return own;
  await shareSecret(home, KEY_FILE, settings.home.read(KEY_FILE) ?? "");
  return loadWebhookKey(settings);
}

/** The key that signs webhooks. From here on it is masked. */
export function loadWebhookKey({ webhookSecret, home, secrets }: Settings): Buffer {
  const secret = webhookSecret ?? home.madeOnce(KEY_FILE, () => PREFIX + randomBytes(32).toString("base64"));
  const digits = secret.slice(PREFIX.length);
  const key = Buffer.from(digits, "base64");
  if (!secret.startsWith(PREFIX) || !/^[A-Za-z\d+/]+={0,2}$/.test(digits) || key.length < SHORTEST_KEY_BYTES) {
    const place = webhookSecret === undefined ? home.file(KEY_FILE) : "TENAX_WEBHOOK_SECRET or under [webhooks]";
    throw new SetupError(
      `The webhook secret in ${place} must be ${PREFIX} and at least ${SHORTEST_KEY_BYTES} bytes in base64. Make one with: echo ${PREFIX}$(openssl rand -base64 32)`,
    );
  }
  secrets.push(secret, digits);
  return key;
}

/** One try. Gives nothing where no other is to follow. */
export async function sendWebhook(
  { settings, journal, log }: OpenHome,
  key: Buffer,
  { taskId, eventId, isLast }: Try,
): Promise<Retry | undefined> {
  const task = await journal.load(taskId).catch(unlessGone);
  const payload = task && (await payloadOf(journal, task, eventId));
  if (!task?.spec.webhook || !payload) return undefined;
  // A key in the address was masked on its way into the journal, which may have left no address.
  const url = URL.canParse(task.spec.webhook) ? new URL(task.spec.webhook) : undefined;
  const endpoint = url && new WebhookEndpoint(url, settings.network, task.spec.network);
  const failure = endpoint
    ? await endpoint.post(`msg_${taskId}_${eventId}`, JSON.stringify(payload), key)
    : { fault: "Its address held a key, which was masked.", isFinal: true };
  if (!failure) return undefined;

  const fault = journal.redact(clip(failure.fault, 500));
  // Only the host is named, because the rest of such an address is often a secret.
  const what = `The webhook ${payload.type} to ${url?.host ?? "its receiver"}`;
  if (!isLast && !failure.isFinal) {
    log.warn({ taskId }, `${what} failed, and will be tried again. ${fault}`);
    return { fault, retryAfterMs: failure.retryAfterMs ?? 0 };
  }
  const text = `${what} was given up. ${fault}`;
  log.warn({ taskId }, text);
  await journal
    .change(taskId, (change) => change.once(`webhook/${eventId}`, async () => change.notice(ROOT_THREAD, text)))
    .catch(unlessGone);
  return undefined;
}

/** The task as it stood at the event, though it may have been answered or reopened since. */
async function payloadOf(journal: Journal, task: TaskRecord, eventId: number) {
  const after = Math.max(0, eventId - EVENTS_BEFORE_END);
  const events = (await journal.events(task.id, after, eventId - after)).map(({ event }) => event);
  const event = events.at(-1);
  if (event?.type !== "pending" && event?.type !== "status") return undefined;
  const current = publicTask(task);
  const { answer: _a, output: _o, verifiedBy: _v, endedAt: _e, checkFilesChanged: _c, ...lasting } = current;
  let data: Task;
  if (event.type === "pending") {
    const { kind, id, text } = event.data;
    const item = { kind, id, text, call: { thread: ROOT_THREAD, turn: 0, position: 0 } };
    const waiting = liveStatus({ ...task.state, isPaused: false, needsRoom: undefined, pending: [item] });
    data = { ...lasting, ...waiting, pending: [event.data] };
  } else if (current.endedAt && current.endedAt <= event.at) {
    data = current;
  } else {
    const { status, reason } = event.data;
    const said = events.flatMap(({ type, data }) => (type === "message" && data.role === "assistant" ? data.text : []));
    const answer = status === "completed" ? said.at(-1) : undefined;
    data = { ...lasting, status, reason, answer, endedAt: event.at, pending: [] };
  }
  return { type: `task.${data.status}`, timestamp: event.at, data };
}
