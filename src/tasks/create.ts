import { randomInt } from "node:crypto";
import { sha256 } from "../computer/hash.js";
import { checkRepository, copyRepository, handOver } from "../computer/repository/hand-over.js";
import type { TaskFiles } from "../computer/task-files.js";
import { type AgentProfile, DEFAULT_AGENT } from "../core/agents.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import type { TrialSpec } from "../core/evals.js";
import { parseHostRule } from "../core/hosts.js";
import { type Image, MAX_IMAGE_BYTES, mediaTypeOf, TOO_LARGE_TO_SHOW } from "../core/images.js";
import { isObject } from "../core/json.js";
import type { NewTask } from "../core/task.js";
import { storeImages } from "../files/images.js";
import type { Upload } from "../files/task-folders.js";
import { unknownModel } from "../settings/models.js";
import { isPermitted, type NetworkSettings } from "../settings/network.js";
import { faultOfSchema } from "../settings/output-schema.js";
import type { IdempotencyKey, Journal } from "../store/journal.js";
import type { TaskChange } from "../store/task-change.js";
import { checkChat, reportToChat } from "./chats.js";
import type { OpenHome } from "./open-home.js";
import { checkWebhook } from "./webhooks.js";

const MAX_SHOWN_IMAGES = 8;

/** What Tenax itself adds to a request. */
export interface Additions {
  background?: string;
  trial?: TrialSpec;
  owner?: string;
  isDirected?: boolean;
  hasUnapprovedCommands?: boolean;
  /** Puts files in the new task's folders, before the request's own. */
  fill?(files: TaskFiles): Promise<void>;
  /** Part of the transaction that stores the task. */
  alongside?(change: TaskChange): Promise<void>;
}

/** Stores a task with its files, or else nothing. Gives its id, which is an earlier task's if that has the key. */
export async function createTask(
  home: OpenHome,
  request: NewTask,
  key: string | undefined,
  additions: Additions = {},
): Promise<string> {
  const { journal, settings, hostId } = home;
  const { owner, isDirected, hasUnapprovedCommands } = additions;
  const idempotency = key === undefined ? undefined : { key: storedKeyOf(key, owner), digest: digestOf(request) };
  const earlier = await findEarlier(journal, idempotency);
  if (earlier) return earlier;
  await checkRequest(home, request);
  const { shortage } = journal.disk;
  if (shortage) throw new Refusal("no_room", `No task was made. ${shortage}`);

  const id = newTaskId();
  const isStored = await home.files.making(id, async (files) => {
    await files.create();
    await additions.fill?.(files);
    const copy =
      request.repo === undefined ? undefined : await copyRepository(files, settings, request.repo, request.network);
    const inputs = await writeInputs(files, request.files ?? []);
    const repo =
      copy &&
      (await handOver(
        files,
        copy,
        inputs.map(({ path }) => path),
      ));
    const tie = await home.files.handOver(id);
    const { shown, notices } = imagesIn(inputs);
    const images = await storeImages(home.sharedFiles, id, shown);
    const { files: _, repo: _repo, agent = DEFAULT_AGENT, approvals = "auto", labels = {}, ...asked } = request;
    const profile = profileOf(home, agent);
    const spec = {
      ...{ ...asked, agent, approvals, labels, repo, host: hostId, background: additions.background },
      ...{ trial: additions.trial, owner, isDirected, hasUnapprovedCommands },
      mode: request.mode ?? (request.approvePlan ? ("plan" as const) : (profile.mode ?? "auto")),
      ...(!request.outputSchema &&
        profile.outputSchema && { outputSchema: profile.outputSchema, isOutputOfAgent: true }),
      budget: { ...settings.budget, ...profile.budget, ...request.budget },
      inputs: inputs.map(({ path, bytes }) => ({ path, size: bytes.length })),
      images: images.length > 0 ? images.map(({ ref }) => ref) : undefined,
      // The time is taken last, because a file that changes after it counts as a result.
      createdAt: new Date().toISOString(),
    };
    return journal.create(id, spec, idempotency, async (change) => {
      await tie(change);
      for (const { ref, bytes } of images) await change.addImage(ref, bytes);
      for (const notice of [...(copy?.notices ?? []), ...notices]) change.notice(ROOT_THREAD, notice);
      if (request.chat !== undefined) await reportToChat(change, request.chat);
      await additions.alongside?.(change);
    });
  });
  // A request with the same key won the race, and the second look finds its task.
  return isStored ? id : createTask(home, request, key, additions);
}

/** Each user has keys of their own, or one could fetch another's task by guessing its key. */
export const storedKeyOf = (key: string, owner: string | undefined) => (owner ? `user/${owner}/${key}` : key);

/** Refuses what is well formed and still cannot work here. */
export async function checkRequest(home: OpenHome, request: NewTask): Promise<void> {
  const { settings } = home;
  profileOf(home, request.agent ?? DEFAULT_AGENT);
  const modelFault = request.model !== undefined && unknownModel(settings.models, request.model);
  if (modelFault) throw new Refusal("invalid", `model: ${modelFault}`);
  const schemaFault = request.outputSchema && faultOfSchema(request.outputSchema);
  if (schemaFault) throw new Refusal("invalid", `outputSchema: ${schemaFault}`);
  requirePermitted(settings.network, request.network);
  if (request.webhook !== undefined) await checkWebhook(settings, request.webhook, request.network);
  if (request.chat !== undefined) checkChat(settings, request.chat);
  if (request.repo !== undefined) await checkRepository(settings, request.repo, request.network);
}

function profileOf({ profiles }: OpenHome, name: string): AgentProfile {
  const found = profiles.read().find(name);
  if (typeof found === "string") throw new Refusal("invalid", `agent: ${found}`);
  return found;
}

function requirePermitted(settings: NetworkSettings, network: NewTask["network"]): void {
  for (const text of typeof network === "object" ? network.allow : []) {
    const rule = parseHostRule(text);
    if (rule && isPermitted(settings, rule)) continue;
    throw new Refusal(
      "invalid",
      `network.allow: the settings do not permit ${text}. Add it to may_allow under [network] in tenax.toml.`,
    );
  }
}

async function findEarlier(journal: Journal, idempotency: IdempotencyKey | undefined): Promise<string | undefined> {
  const found = idempotency && (await journal.findByKey(idempotency.key));
  if (!found || found.digest === idempotency.digest) return found?.task_id;
  throw new Refusal("conflict", `This Idempotency-Key made the task ${found.task_id}, from another body.`);
}

async function writeInputs({ workspace }: TaskFiles, files: NonNullable<NewTask["files"]>): Promise<Upload[]> {
  const inputs = new Map<string, Upload>();
  for (const file of files) {
    const path = await workspace.resolve(file.path);
    if (inputs.has(path)) throw new Refusal("invalid", `Two files have the path ${JSON.stringify(path)}.`);
    const bytes = Buffer.from(file.base64, "base64");
    await workspace.write(file.path, bytes);
    inputs.set(path, { path, bytes });
  }
  return [...inputs.values()];
}

/** The images that go with the prompt, and a word about each that does not. */
function imagesIn(inputs: Upload[]): { shown: Image[]; notices: string[] } {
  const fitting: Image[] = [];
  const notices: string[] = [];
  for (const { path: name, bytes } of inputs) {
    const mediaType = mediaTypeOf(bytes);
    if (mediaType && bytes.length <= MAX_IMAGE_BYTES) fitting.push({ name, mediaType, bytes });
    else if (mediaType) notices.push(`The image ${name} ${TOO_LARGE_TO_SHOW}.`);
    else if (/\.(heic|avif|tiff?|bmp)$/i.test(name))
      notices.push(`Models do not take the format of ${name}, so it can be viewed only once converted.`);
  }
  if (fitting.length > MAX_SHOWN_IMAGES) {
    notices.push(
      `The first ${MAX_SHOWN_IMAGES} of ${fitting.length} images go with the prompt. The agent can view the others.`,
    );
  }
  return { shown: fitting.slice(0, MAX_SHOWN_IMAGES), notices };
}

/** The order of keys makes no difference. */
function digestOf(request: NewTask): string {
  const sorted = (_key: string, value: unknown) =>
    isObject(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
  return sha256(JSON.stringify(request, sorted));
}

let lastTime = 0;

/** Ids sort by time, also within one millisecond. */
export function newTaskId(): string {
  lastTime = Math.max(lastTime + 1, Date.now());
  const base36 = (value: number, width: number) => value.toString(36).padStart(width, "0");
  return `${base36(lastTime, 9)}-${base36(randomInt(36 ** 5), 5)}`;
}
