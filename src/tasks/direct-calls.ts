// Another agent's calls of Tenax's own tools. Each is stored where a model's reply would be, in a task that asks no
// model, so the worker runs it as it runs any call.
import { copyFolder, describeLeftOut } from "../computer/snapshots/snapshots.js";
import type { Caller } from "../core/callers.js";
import type { CallId, CallResult, CallState, DirectCall } from "../core/direct-calls.js";
import { ofKind, ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import type { ImageRef } from "../core/images.js";
import { NOT_RUN } from "../core/never-ran.js";
import { hasEnded, type NewTask } from "../core/task.js";
import { publicPending, type TaskRecord } from "../core/task-record.js";
import { readImage } from "../files/images.js";
import type { JournalReader } from "../store/reader.js";
import type { TaskChange } from "../store/task-change.js";
import type { Additions } from "./create.js";
import type { OpenHome } from "./open-home.js";
import type { TaskService } from "./service.js";

const MAX_ARGUMENT_CHARS = 1_000_000;
const MAX_WAITING_CALLS = 64;
const STOPPED_FIRST = `${NOT_RUN}, because its task was stopped first.`;
const CUT_OFF = "Outcome unknown: its task was stopped during the call. Check what it did before you repeat it.";

type StoredResult = Omit<CallResult, "images"> & { images: ImageRef[] };

export class DirectCalls {
  private readonly tasks: TaskService;

  constructor(
    private readonly home: OpenHome,
    tasks: TaskService,
    private readonly caller: Caller,
  ) {
    this.tasks = tasks.as(caller);
  }

  /** Returns once the call is stored. A task's calls run one at a time, in this order. */
  async start({ place, ...call }: DirectCall): Promise<CallId> {
    if (JSON.stringify(call.arguments).length > MAX_ARGUMENT_CHARS)
      throw new Refusal("too_large", `The arguments are over the limit of ${MAX_ARGUMENT_CHARS} characters.`);
    const taskId = await ("taskId" in place
      ? this.taskFor(await this.tasks.load(place.taskId))
      : this.taskNamed(`the workspace ${JSON.stringify(place.workspace)}`));
    let turn = 0;
    await this.tasks.control(taskId, async (change) => {
      turn = await store(change, call);
    });
    return { taskId, turn };
  }

  async look(id: CallId): Promise<CallState> {
    const { spec, state } = await this.tasks.load(id.taskId);
    if (!spec.isDirected) throw noSuchCall(id);
    const result = await resultOf(this.home.journal, id);
    const [item] = state.pending;
    if (!result) return { reason: state.reason, pending: item && publicPending(item) };
    const images = [];
    for (const { hash, mediaType } of result.images)
      images.push({ mediaType, base64: await readImage(this.home, id.taskId, hash) });
    return { result: { ...result, images } };
  }

  /** A model's own workspace is lent as a copy, so that what was verified stays as it was. The copy keeps its rules. */
  private async taskFor({ id, status, spec, state }: TaskRecord): Promise<string> {
    if (spec.isDirected) return id;
    if (!hasEnded(status))
      throw new Refusal("conflict", `The task ${id} has not ended. Wait for that, or read its files as resources.`);
    const { approvals, network, image } = spec;
    const { files } = this.home;
    let leftOut: string | undefined;
    return this.taskNamed(
      `a copy of the files that the task ${id} had at ${state.endedAt}`,
      { approvals, network, image },
      {
        async fill({ dirs }) {
          leftOut = describeLeftOut(
            await files.withFolder(id, (from) =>
              copyFolder(from.workspace, dirs.workspace, { from: from.root, to: dirs.root }),
            ),
          );
        },
        async alongside(change) {
          if (leftOut) change.notice(ROOT_THREAD, `The copy lacks: ${leftOut}.`);
        },
      },
    );
  }

  /** The same words give the same task, until that is deleted. */
  private async taskNamed(where: string, rules: Partial<NewTask> = {}, additions: Additions = {}): Promise<string> {
    const prompt = `Tool calls by ${this.caller.name}, in ${where}`;
    const request = { ...rules, prompt, mode: "direct" as const };
    const { id } = await this.tasks.create(request, `calls/${prompt}`, { ...additions, isDirected: true });
    return id;
  }
}

const noSuchCall = ({ taskId, turn }: CallId) => new Refusal("not_found", `The task ${taskId} has no call ${turn}.`);

/** Gives the call's turn. */
async function store(change: TaskChange, call: Omit<DirectCall, "place">): Promise<number> {
  const { id: taskId, status, spec, state } = change.task;
  if (!spec.isDirected) throw new Refusal("conflict", `A model works in the task ${taskId}. Name another workspace.`);
  if (state.cancelRow !== undefined)
    throw new Refusal("conflict", `The task ${taskId} is being cancelled. Call again.`);
  const turn = ((await change.lastEntry({ taskId, thread: ROOT_THREAD }, "reply"))?.turn ?? 0) + 1;
  if (turn > MAX_WAITING_CALLS && !(await resultOf(change, { taskId, turn: turn - MAX_WAITING_CALLS })))
    throw new Refusal("conflict", `${MAX_WAITING_CALLS} calls are waiting in the task ${taskId}. Let them end first.`);
  if (hasEnded(status)) change.reopen(false);
  delete state.timers[ROOT_THREAD];
  const body = { text: "", calls: [{ id: `call-${turn}`, ...call }], inboxSeen: await change.post("wake") };
  await change.append(ROOT_THREAD, { turn, kind: "reply", position: 0, body });
  return turn;
}

/** Nothing for a call that is under way or still to run. */
async function resultOf(reader: JournalReader, id: CallId): Promise<StoredResult | undefined> {
  const { taskId, turn } = id;
  const ref = { ...id, thread: ROOT_THREAD };
  const reply = await reader.lastEntry(ref, "reply", turn);
  if (reply?.turn !== turn) throw noSuchCall(id);
  // In this order, a result that is stored just before the end is not missed.
  const { hasEnded: isOver } = await reader.historyOf(taskId).sinceReply(ROOT_THREAD, turn);
  const entries = await reader.turn(ref);
  const result = ofKind(entries, "result")[0]?.body;
  if (!result && !isOver) return undefined;

  const heard = (await reader.lastEntry(ref, "reply", turn - 1))?.body.inboxSeen ?? 0;
  const messages = (await reader.messagesAfter(taskId, heard)).filter(({ seq }) => seq < reply.body.inboxSeen);
  return {
    text: result?.text ?? (ofKind(entries, "started").length > 0 ? CUT_OFF : STOPPED_FIRST),
    isError: result?.isError ?? true,
    images: result?.images ?? [],
    messages: messages.map(({ text }) => text),
  };
}
