// What `tenax init`, `tenax mcp` and `tenax doctor` do, inside a server that runs.
import { messageOf, Refusal, SetupError } from "../core/errors.js";
import type { Checkup } from "../core/findings.js";
import { rereadMcpFile } from "../settings/mcp-file.js";
import { loadSettings } from "../settings/settings.js";
import type { Administration } from "../tasks/services.js";
import { runChecks, type Serving } from "./checks.js";
import { describeSetup, setDefaultModel, suggestModels, testModel } from "./default-model.js";
import { addServers, entriesIn, NoSuchServer, removeServer } from "./mcp-entries.js";
import { listServers, testServer } from "./mcp-listing.js";

export function administer(serving: Serving): Administration {
  const { settings, journal } = serving.home;
  let checkup: Checkup = { isRunning: false, findings: [] };

  /** Here a fault in the set-up is the caller's to mend, and no reason to stop. */
  const refusing =
    <Args extends unknown[], Result>(work: (...args: Args) => Result | Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      try {
        return await work(...args);
      } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        throw new Refusal(error instanceof NoSuchServer ? "not_found" : "invalid", journal.redact(error.message));
      }
    };

  const requireOneMachine = (file: string) => {
    if (!journal.isShared) return;
    const advice = `Edit ${file} on each of them, and restart them.`;
    throw new Refusal("conflict", `This would change only one of the cluster's machines. ${advice}`);
  };

  return {
    describeSetup: refusing(() => describeSetup(settings, serving.models !== undefined)),
    suggestModels: refusing((endpoint) => suggestModels(settings, endpoint)),
    testModel: refusing((choice) => testModel(settings, choice)),
    setDefaultModel: refusing((choice) => {
      requireOneMachine("tenax.toml");
      setDefaultModel(settings, choice);
    }),
    listServers: () => listServers(settings),
    addServers: refusing((given) => {
      requireOneMachine("mcp.json");
      const entries = "json" in given ? entriesIn(given.json) : Object.entries({ [given.name]: given.entry });
      addServers(settings, entries);
      // Their keys are masked from here on.
      rereadMcpFile(settings);
      return entries.map(([name]) => name);
    }),
    testServer: refusing((name) => testServer(settings, name)),
    removeServer: refusing((name) => {
      requireOneMachine("mcp.json");
      return removeServer(settings, name);
    }),
    checkup: () => checkup,
    startCheckup() {
      if (checkup.isRunning) return checkup;
      checkup = { isRunning: true, startedAt: new Date().toISOString(), findings: [] };
      void fill(checkup, serving);
      return checkup;
    },
  };
}

async function fill(checkup: Checkup, serving: Serving): Promise<void> {
  const { settings, journal, log } = serving.home;
  const complain = (error: unknown) => {
    const text = journal.redact(messageOf(error));
    if (!checkup.findings.some((each) => each.text === text))
      checkup.findings.push({ subject: "settings", level: "problem", text });
  };
  // The files may have changed since the server read them, and it would then not start again.
  let { notices } = settings;
  try {
    ({ notices } = loadSettings(settings.environment));
  } catch (error) {
    complain(error);
  }
  try {
    for await (const finding of runChecks({ ...settings, notices }, serving, (line) => log.info(line)))
      checkup.findings.push(finding);
  } catch (error) {
    complain(error);
  }
  checkup.isRunning = false;
}
