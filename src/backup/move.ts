// Moves a single machine's home to a cluster's database. The work is done on copies, and each step can be done again.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { TaskFiles } from "../computer/task-files.js";
import { Workspace } from "../computer/workspace.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal, unlessGone } from "../core/errors.js";
import { taskQueueOf } from "../core/protocol.js";
import { createRedactor } from "../core/secrets.js";
import { hasEnded, TASK_STATUSES } from "../core/task.js";
import { workflowIdsOf } from "../core/task-record.js";
import { openSharedFiles, type SharedFiles } from "../files/shared-files.js";
import { KNOWLEDGE_FILE } from "../knowledge/knowledge.js";
import { Home } from "../settings/home.js";
import { createLog, type Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { copyDatabase } from "../store/copy-database.js";
import { copyJournal, copyKnowledge } from "../store/copy-tables.js";
import { Journal } from "../store/journal.js";
import { openSharedKnowledge } from "../store/knowledge-postgres.js";
import { openKnowledgeFile } from "../store/knowledge-sqlite.js";
import { setMeta } from "../store/meta.js";
import { beginMove, endMove, isBeingMovedTo } from "../store/move-target.js";
import { openPostgres } from "../store/postgres.js";
import type { Schema } from "../store/schema.js";
import { isOpenElsewhere, tryLock } from "../store/sqlite.js";
import { MOVED_FILE } from "../tasks/open-home.js";
import { ScheduleFolders } from "../tasks/schedule-folders.js";
import { ScheduleRows } from "../tasks/schedule-rows.js";
import { SHARED_SECRETS } from "../tasks/shared-secrets.js";
import { SharedTurns } from "../tasks/shared-turns.js";
import { openTemporal, type Temporal } from "../temporal/connect.js";
import { terminateWorkflows } from "../temporal/end-workflows.js";
import { WebhookWorkflows } from "../temporal/webhooks.js";
import { JOURNAL, TEMPORAL } from "./archive.js";
import { queueAgain } from "./queue-again.js";

const WORK = ".moving";
const MOVED_TEXT = "This home was moved to PostgreSQL. While this file is here, Tenax does not open journal.db.\n";

export interface MoveReport {
  tasks: number;
  /** Those that are to go on. */
  open: number;
  schedules: number;
  documents: number;
  memories: number;
  tokens: number;
}

/** Gives nothing if the database has this home already. */
export async function moveHome(settings: Settings, say: (line: string) => void): Promise<MoveReport | undefined> {
  const { home, databaseUrl } = settings;
  if (!databaseUrl) throw new Refusal("invalid", "Set TENAX_DATABASE_URL to the database to move this home to.");
  if (!existsSync(home.file(JOURNAL)))
    throw new Refusal("invalid", `${home.path} has no journal to move. Set TENAX_HOME to the home that you mean.`);
  const unlock = tryLock(home.file("move.lock"));
  if (!unlock) throw new Refusal("conflict", `Another \`tenax move\` is at work in ${home.path}.`);
  const move = new Move(settings, databaseUrl, say);
  try {
    return await move.run();
  } finally {
    await move.close().finally(unlock);
  }
}

class Move {
  private readonly home: Home;
  private readonly work: Home;
  private readonly log: Log;
  private readonly closers: (() => Promise<unknown>)[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly url: string,
    private readonly say: (line: string) => void,
  ) {
    this.home = settings.home;
    this.work = new Home(this.home.file(WORK));
    this.log = createLog(settings.logLevel, createRedactor(settings.secrets), undefined);
  }

  async run(): Promise<MoveReport | undefined> {
    const { home, settings, say } = this;
    const wasMarked = existsSync(home.file(MOVED_FILE));
    // First, so that no process opens the journal after it was found to be closed.
    home.write(MOVED_FILE, MOVED_TEXT);
    const { source, target, knowledge, temporal } = await this.begin(wasMarked).catch(async (error) => {
      if (!wasMarked) await rm(home.file(MOVED_FILE));
      throw error;
    });
    if (!temporal) return undefined;

    const files = await openSharedFiles(settings, target, say);
    const ids = await source.idsWithStatus(TASK_STATUSES);
    say("Copying the tasks' files.");
    const workflows: string[][] = [];
    for (const id of ids) workflows.push(await this.moveTask(source, files, id));
    await this.requeueWebhooks(source);
    say("Copying the journal and the knowledge.");
    const to = await this.slowly();
    await copyJournal(source.access.db, to);
    const hasKnowledge = existsSync(home.file(KNOWLEDGE_FILE));
    const known = hasKnowledge ? await openKnowledgeFile(await this.copyOf(KNOWLEDGE_FILE)) : undefined;
    await copyKnowledge(known, knowledge).finally(() => known?.db.destroy());
    const schedules = await this.copySchedules(target, files);
    for (const name of SHARED_SECRETS) {
      const secret = home.read(name);
      if (secret) await setMeta(to, name, secret);
    }
    await terminateWorkflows(temporal, taskQueueOf(source.id), workflows.flat(), "The home was moved to PostgreSQL.");
    await endMove(to);

    const countOf = async (table: "memories" | "tokens") =>
      Number((await to.selectFrom(table).select(to.fn.countAll().as("count")).executeTakeFirstOrThrow()).count);
    const documents = await knowledge.db.selectFrom("versions").select("id").where("state", "=", "live").execute();
    return {
      ...{ tasks: ids.length, open: workflows.filter((each) => each.length > 0).length, schedules },
      ...{ documents: documents.length, memories: await countOf("memories"), tokens: await countOf("tokens") },
    };
  }

  async close(): Promise<void> {
    for (const close of this.closers.toReversed()) await close();
    await rm(this.work.path, { recursive: true, force: true });
  }

  /** All that can refuse. Nothing is left to do where it gives no Temporal. */
  private async begin(wasMarked: boolean) {
    const { home, work, settings, url } = this;
    if (isOpenElsewhere(home.file(JOURNAL)))
      throw new Refusal("conflict", `Tenax is running in ${home.path}. Stop its servers, workers and commands first.`);
    await rm(work.path, { recursive: true, force: true });
    work.create();
    const redact = createRedactor(settings.secrets);
    const source = this.closing(await Journal.open(await this.copyOf(JOURNAL), redact));
    const openTarget = async () => this.closing(await Journal.open(work.file(JOURNAL), redact, undefined, url));
    const found = await openTarget();
    const knowledge = await openSharedKnowledge(url, "slow");
    this.closers.push(() => knowledge.db.destroy());
    const isThere = found.id === source.id && !(await isBeingMovedTo(found.access.db));
    if (isThere && !wasMarked)
      throw new Refusal(
        "conflict",
        "The database has another copy of this home, which may lack its later work. Set TENAX_DATABASE_URL to an empty one.",
      );
    if (isThere) return { source, target: found, knowledge };
    const temporal = await this.temporalOf(home, settings.temporal.address);
    await openSharedFiles(settings, found, this.say);
    await found.access.write((db) => beginMove(db, source.id));
    return { source, target: await openTarget(), knowledge, temporal };
  }

  /** Gives the ids of its workflows, if it is to go on. */
  private async moveTask(journal: Journal, files: SharedFiles, id: string): Promise<string[]> {
    const machine = new TaskFiles(this.home.tasksDir, id);
    // A command outlives its worker, and nothing of the cluster would find it.
    await machine.jobs.stop();
    await machine.dropBox();
    await machine.create();
    const snapshot = await files.record(id, { withBasis: true });
    if ("fault" in snapshot) throw new Refusal("conflict", `The files of ${id} could not be read: ${snapshot.fault}`);
    if ("leftOut" in snapshot && snapshot.leftOut) this.say(`Left out of ${id}: ${snapshot.leftOut}.`);
    await files.publishMissing(id);
    const task = await journal.load(id);
    await journal.change(id, async (change) => {
      await change.addSnapshot(snapshot, ROOT_THREAD);
      if (!hasEnded(task.status))
        await queueAgain(change, { what: "moved to a cluster", losesHome: true }, "Moved to a cluster.");
    });
    return hasEnded(task.status) ? [] : workflowIdsOf(task);
  }

  /** The embedded Temporal is left behind, so the deliveries that it still owes go back to the journal. */
  private async requeueWebhooks(journal: Journal): Promise<void> {
    if (!this.settings.temporal.address || !existsSync(this.home.file(TEMPORAL))) return;
    await this.copyOf(TEMPORAL);
    const workflows = new WebhookWorkflows(await this.temporalOf(this.work, undefined), taskQueueOf(journal.id));
    for (const { taskId, eventId } of await workflows.owed()) {
      if (!(await journal.load(taskId).catch(unlessGone))) continue;
      await journal.access.write((db) =>
        db
          .insertInto("webhooks")
          .values({ task_id: taskId, event_id: eventId })
          .onConflict((conflict) => conflict.doNothing())
          .execute(),
      );
    }
  }

  private async copySchedules(journal: Journal, { objects }: SharedFiles): Promise<number> {
    const from = new ScheduleFolders(this.home, journal.redact);
    const to = new ScheduleRows({ settings: this.settings, journal, turns: new SharedTurns(journal) }, objects);
    for (const id of await from.ids()) {
      // A crash may have left a folder with no record.
      const record = await from.load(id).catch(unlessGone);
      if (!record) continue;
      await to.dropCopies(id, undefined);
      if (record.kept && (await from.hasCopy(id, record.kept)))
        await to.keep(id, record.kept, new Workspace(from.path(id, record.kept)));
      await to.add(record, await from.inputs(id));
    }
    return (await to.ids()).length;
  }

  private async copyOf(name: string): Promise<string> {
    const path = join(this.work.path, name);
    await copyDatabase(this.home.file(name), path);
    return path;
  }

  /** A connection whose statements may take any time. */
  private async slowly() {
    const db = await openPostgres<Schema>(this.url, "slow");
    this.closers.push(() => db.destroy());
    return db;
  }

  private async temporalOf(home: Home, address: string | undefined): Promise<Temporal> {
    const temporal = { ...this.settings.temporal, address, port: 0, uiPort: 0 };
    return this.closing(await openTemporal({ ...this.settings, home, temporal }, this.log, this.say));
  }

  private closing<T extends { close(): Promise<void> }>(part: T): T {
    this.closers.push(() => part.close());
    return part;
  }
}
