import { messageOf, SetupError } from "../core/errors.js";
import type { Finding } from "../core/findings.js";
import { loadSettings } from "../settings/settings.js";
import { runChecks } from "../setup/checks.js";
import { findServer } from "./connection.js";
import { EXIT } from "./exit.js";
import { outputColors as colors, print, printable, printJson, say } from "./terminal.js";

const PAINT = { ok: colors.green, warning: colors.yellow, problem: colors.red };

export async function doctor({ json }: { json?: boolean }): Promise<number> {
  const findings: Finding[] = [];
  for await (const finding of examine()) {
    findings.push(finding);
    const { level, subject, text } = finding;
    if (!json) print(`${PAINT[level](level.padEnd(8))} ${subject}: ${printable(text)}`);
  }
  if (json) printJson({ findings });
  return findings.some(({ level }) => level === "problem") ? EXIT.failed : EXIT.ok;
}

async function* examine(): AsyncGenerator<Finding> {
  try {
    const settings = loadSettings();
    yield* runChecks(settings, (await findServer(settings)) !== undefined, say);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    yield { subject: "settings", level: "problem", text: messageOf(error) };
  }
}
