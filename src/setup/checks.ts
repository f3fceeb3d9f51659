// What `tenax doctor` tries. Each check does the real thing, and names the fix.

import { messageOf } from "../core/errors.js";
import type { Finding, Found } from "../core/findings.js";
import { createRedactor } from "../core/secrets.js";
import { Models } from "../model/models.js";
import { createLog } from "../settings/log.js";
import { Profiles } from "../settings/profiles.js";
import { noModelAdvice, type Settings } from "../settings/settings.js";
import { type OpenHome, openHome } from "../tasks/open-home.js";
import { openTemporal } from "../temporal/connect.js";
import { checkChats } from "./check-chat.js";
import { checkBrowser, checkComputer } from "./check-computer.js";
import { checkDatabase } from "./check-database.js";
import { checkKnowledge } from "./check-knowledge.js";
import { findingsOf, inspectServers } from "./check-mcp.js";
import { checkModel } from "./check-model.js";
import { checkObjects } from "./check-objects.js";
import { checkOpsServers } from "./check-ops.js";
import { checkSkills } from "./check-skills.js";
import { checkOwnTools } from "./check-tools.js";
import { testServers } from "./mcp-listing.js";

/** A local model may have to load first, and a command's user can stop it. */
const PATIENCE_MS = { inServer: 120_000, inCommand: 1_800_000 };

/** What a server in this process has open. The checks use it, so that no second llama.cpp starts beside its own. */
export interface Serving {
  home: OpenHome;
  /** Absent where there is no worker. */
  models?: Models;
}

/** `server`: the one that runs in this home, and so has its Temporal. `true` is one in another process. */
export async function* runChecks(
  settings: Settings,
  server: Serving | boolean,
  say: (line: string) => void,
): AsyncGenerator<Finding> {
  const redact = createRedactor(settings.secrets);
  const own = typeof server === "object" ? server : undefined;
  const patienceMs = own ? PATIENCE_MS.inServer : PATIENCE_MS.inCommand;
  async function* check(subject: string, look: () => Promise<Found[]>): AsyncGenerator<Finding> {
    const found = await look().catch((error): Found[] => [["problem", messageOf(error)]]);
    for (const [level, text] of found) yield { subject, level, text: redact(text) };
  }
  for (const text of settings.notices) yield { subject: "settings", level: "warning", text };
  const { databaseUrl } = settings;
  let hasJournal = true;
  for await (const finding of databaseUrl ? check("database", () => checkDatabase(databaseUrl)) : []) {
    hasJournal &&= finding.level !== "problem";
    yield finding;
  }
  yield* check("home", async () => {
    if (own || !hasJournal) settings.home.create();
    else await (await openHome(settings, "stderr")).journal.close();
    return [["ok", settings.home.path]];
  });
  if (settings.databaseUrl) yield* check("files", () => checkObjects(settings, own?.home));
  const roster = new Profiles(settings).read();
  yield { subject: "agents", level: "ok", text: roster.profiles.map(({ name }) => name).join(", ") };
  for (const text of roster.faults) yield { subject: "agents", level: "problem", text };
  if (!settings.model) yield { subject: "model", level: "problem", text: noModelAdvice(settings) };
  const models = own?.models ?? new Models(settings, redact);
  try {
    for (const { id } of settings.models) {
      const endpoint = models.endpointFor({ role: "agent", model: id });
      if (endpoint)
        yield* check(settings.models.length > 1 ? `model ${id}` : "model", () => checkModel(endpoint, patienceMs));
    }
  } finally {
    if (!own?.models) await models.close();
  }
  yield* check("temporal", async () => {
    if (server && !settings.temporal.address) return [["ok", "the running server has it"]];
    const temporal = await openTemporal(settings, createLog("silent", redact), say);
    await temporal.close();
    return [
      ["ok", settings.temporal.address ? `reached at ${settings.temporal.address}` : "the embedded server starts"],
    ];
  });
  yield* check("sandbox", () => checkComputer(settings, say));
  yield* check("browser", () => checkBrowser(settings, say));
  yield* findingsOf(await (own ? testServers : inspectServers)(settings));
  for (const finding of await checkOpsServers(settings)) yield { ...finding, text: redact(finding.text) };
  yield* await checkSkills(settings);
  yield* check("tools", () => checkOwnTools(settings));
  yield* await checkKnowledge(settings, roster.profiles, own?.home.knowledge);
  for (const finding of await checkChats(settings, roster)) yield { ...finding, text: redact(finding.text) };
}
