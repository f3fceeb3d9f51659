// Tries the sandbox and the browser as a task would.

import { Boxes } from "../computer/boxes.js";
import { chooseComputer } from "../computer/choose.js";
import { TaskFiles } from "../computer/task-files.js";
import type { Found } from "../core/findings.js";
import { oneLine } from "../core/text.js";
import { Egress } from "../network/egress.js";
import { policyOf } from "../network/policy.js";
import type { Settings } from "../settings/settings.js";
import { Chromium } from "../tools/browser/chromium.js";
import { type BrowserContext, place } from "../tools/browser/placement.js";

/** What a tool would have, for a task that exists only while `use` runs. */
async function inTrialTask(
  settings: Settings,
  say: (line: string) => void,
  use: (context: BrowserContext) => Promise<Found[]>,
): Promise<Found[]> {
  const boxes = new Boxes(await chooseComputer(settings), settings);
  const machine = new TaskFiles(settings.home.tasksDir, `doctor-${process.pid}`);
  const egress = new Egress(policyOf(settings.network, "none"));
  try {
    await machine.create();
    return await use({
      boxes,
      machine,
      egress,
      signal: new AbortController().signal,
      notice: async (text) => say(text),
      onOutput: (text) => say(text.trimEnd()),
    });
  } finally {
    await boxes.close(machine.dirs);
    await machine.remove();
  }
}

export function checkBrowser(settings: Settings, say: (line: string) => void): Promise<Found[]> {
  return inTrialTask(settings, say, async (context) => {
    const chromium = new Chromium(settings);
    const { cdpUrl, program } = settings.browser;
    if (!cdpUrl && !program && context.boxes.computer.kind !== "docker" && !(await chromium.found()))
      return [
        [
          "warning",
          "No Chrome, Chromium or Edge was found. Install one, or the first task that needs it downloads one.",
        ],
      ];
    const { Playwright } = await import("../tools/browser/playwright.js");
    const server = await Playwright.start((await place(context, "root", chromium)).launch, context.signal);
    const { sections } = await server.call("tabs", { action: "list" }, context.signal).finally(() => server.close());
    const error = sections.get("Error");
    if (!error) return [["ok", cdpUrl ? `attached at ${cdpUrl}` : "it starts"]];
    const fix = cdpUrl
      ? "Start your browser with --remote-debugging-port, or unset browser.cdp_url."
      : "Set browser.program to one that works.";
    return [["problem", `${oneLine(error, 400)} ${fix}`]];
  });
}

export function checkComputer(settings: Settings, say: (line: string) => void): Promise<Found[]> {
  return inTrialTask(settings, say, async (context) => {
    const { boxes, machine, egress } = context;
    const { computer } = boxes;
    const room = await boxes.open(machine.dirs, egress.policy, context);
    const succeeds = async (id: string, script: string) => {
      const job = machine.jobs.job(id);
      await job.start(room.bash(script));
      while (job.state.phase === "running") await job.pause(20);
      return job.state.phase === "exited" && job.state.code === 0;
    };
    if (!(await succeeds("shell", "true")))
      return [["problem", `bash does not run in the ${computer.kind} sandbox. Install bash.`]];
    const asking = computer.asksFirst ? ", and each waits for approval. Install Docker or bubblewrap" : "";
    const found: Found[] = [
      computer.kind === "host"
        ? ["warning", `Commands run unisolated${asking}.`]
        : ["ok", `${computer.kind} runs commands`],
    ];
    const fix =
      computer.kind === "docker"
        ? "Name an image that has it in sandbox.image."
        : "Install it, or add its folder to sandbox.mounts.";
    if (!(await succeeds("python", "python3 -c ''"))) found.push(["warning", `python3 does not run there. ${fix}`]);
    else if (!(await succeeds("pip", "python3 -m pip --version")))
      found.push(["warning", `Its Python has no pip, so no library can be installed. ${fix}`]);
    return found;
  });
}
