import { existsSync } from "node:fs";
import { TOKEN_PREFIX } from "../core/access-tokens.js";
import { codeOf, messageOf, SetupError } from "../core/errors.js";
import { createRedactor, type Redact } from "../core/secrets.js";
import { ClusterFolders } from "../files/cluster-folders.js";
import { LocalFolders } from "../files/local-folders.js";
import { openSharedFiles, type SharedFiles } from "../files/shared-files.js";
import type { TaskFolders } from "../files/task-folders.js";
import { Knowledge } from "../knowledge/knowledge.js";
import { createLog, type Log } from "../settings/log.js";
import { Profiles } from "../settings/profiles.js";
import type { Settings } from "../settings/settings.js";
import { Journal } from "../store/journal.js";
import { isLeftBehind } from "../store/left-behind.js";
import { isBeingMovedTo } from "../store/move-target.js";
import type { Objects } from "../store/objects.js";
import { Telemetry } from "../telemetry/telemetry.js";
import { shareSecret } from "./shared-secrets.js";
import { SharedTurns } from "./shared-turns.js";

/** In a home whose tasks have gone to a cluster, and would otherwise run twice. */
export const MOVED_FILE = "moved";

/** What every kind of Tenax process starts from. */
export interface OpenHome {
  settings: Settings;
  journal: Journal;
  knowledge: Knowledge;
  turns: SharedTurns;
  profiles: Profiles;
  files: TaskFolders;
  /** These two are absent on a single machine. */
  objects?: Objects;
  sharedFiles?: SharedFiles;
  hostId: string;
  /** The API's bearer token. */
  token: string;
  log: Log;
  telemetry: Telemetry;
}

export async function openHome(settings: Settings, logTo: "stderr" | "file"): Promise<OpenHome> {
  const { home } = settings;
  home.create();
  if (!settings.databaseUrl && existsSync(home.file(MOVED_FILE))) {
    throw new SetupError(
      `The home ${home.path} was given to \`tenax move\`. Set TENAX_DATABASE_URL, or if the cluster is not to run its tasks, delete ${home.file(MOVED_FILE)}.`,
    );
  }
  const given = settings.server.token;
  // A command that is given a named token may start a server itself. That must not make the token an admin's.
  const isGenerated = given === undefined || given.startsWith(TOKEN_PREFIX);
  let token = isGenerated ? home.generated("token", 24) : given;
  const tokens = [token];
  const redact = createRedactor(settings.secrets, tokens);
  const log = createLog(settings.logLevel, redact, logTo === "file" ? home.file("tenax.log") : undefined);
  const journal = await openJournal(settings, redact, log);
  if (journal.isShared && (await isBeingMovedTo(journal.access.db))) {
    await journal.close();
    throw new SetupError("A home is being moved to this database. If `tenax move` was cut off, run it again.");
  }
  if (isGenerated) token = await shareSecret({ settings, journal }, "token", token);
  tokens.push(token);
  const turns = new SharedTurns(journal);
  const sharedFiles = journal.isShared
    ? await openSharedFiles(settings, journal, (text) => log.warn(text)).catch(async (error) => {
        await journal.close();
        throw error;
      })
    : undefined;
  const telemetry = new Telemetry(log, redact);
  journal.reportTo(telemetry.taskChanged);
  const hostId = home.generated("host-id", 4);
  return {
    settings,
    journal,
    knowledge: new Knowledge(settings, redact, log, undefined, (work) => turns.ifFree("embedding", work)),
    turns,
    profiles: new Profiles(settings),
    files: sharedFiles ? new ClusterFolders(home, journal, sharedFiles, hostId) : new LocalFolders(settings, journal),
    objects: sharedFiles?.objects,
    sharedFiles,
    hostId,
    token,
    log,
    telemetry,
  };
}

async function openJournal({ home, runningTasks, databaseUrl }: Settings, redact: Redact, log: Log): Promise<Journal> {
  const path = home.file("journal.db");
  const refuse = (error: unknown) => {
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `Cannot open the journal ${path} (${codeOf(error) || messageOf(error)}). Restore it, or set TENAX_HOME to another folder.`,
    );
  };
  const journal = await Journal.open(path, redact, runningTasks, databaseUrl, (line) => log.warn(line)).catch(refuse);
  if (!journal.isShared) return journal;
  try {
    if (!(await isLeftBehind(path, journal.id).catch(refuse))) return journal;
    throw new SetupError(
      `${path} has work that the database of TENAX_DATABASE_URL lacks. Run \`tenax move\` to take it there, or set TENAX_HOME to another folder.`,
    );
  } catch (error) {
    await journal.close();
    throw error;
  }
}

export async function closeHome({ knowledge, journal, telemetry }: OpenHome): Promise<void> {
  await telemetry.close();
  await knowledge.close();
  await journal.close();
}
