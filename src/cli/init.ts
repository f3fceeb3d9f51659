import { copyFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { parse, stringify } from "smol-toml";
import { SetupError } from "../core/errors.js";
import { formatBytes, paragraphs } from "../core/text.js";
import { LOCAL_WINDOW } from "../model/local-server.js";
import { readText } from "../settings/read-text.js";
import { rewrite } from "../settings/rewrite.js";
import { type Environment, loadSettings, type Settings } from "../settings/settings.js";
import { type Find, findAtNamedServer, findKeys, findLocalServers } from "../setup/discover.js";
import { ensureLlama, ensureModelFile, OFFER, offeredUrl, SMALL_MODEL_TRUTH } from "../setup/local-model.js";
import { EXIT } from "./exit.js";
import { print, printable, say } from "./terminal.js";

const MAX_CHOICES = 15;
const BAR_WIDTH = 30;
const ROUTINE = { effort: "low" };

export interface InitOptions {
  model?: string;
  server?: string;
  local?: string | true;
  force?: boolean;
}

export async function init(env: Environment, options: InitOptions): Promise<number> {
  const isYetToBe = env.TENAX_CONFIG && !existsSync(env.TENAX_CONFIG);
  const settings = loadSettings(isYetToBe ? { ...env, TENAX_CONFIG: undefined } : env);
  const path = env.TENAX_CONFIG || settings.configPath;
  const before = readText(path, undefined) ?? "";
  const { llm, roles, ...others } = parse(before);
  if (llm && !options.force)
    throw new SetupError(`${path} already has a model. Edit it, or give --force to replace it.`);

  const find =
    (options.local ? undefined : await choose(await discover(env, options))) ?? (await goLocal(settings, env, options));
  const efforts =
    find.reasons && (llm || !roles) ? { plan: { effort: "high" }, agent: ROUTINE, summarize: ROUTINE } : undefined;
  const added = stringify({ llm: find.llm, roles: efforts });
  settings.home.create();
  if (llm) copyFileSync(path, `${path}.old`);
  rewrite(path, `${paragraphs((llm ? stringify(others) : before).trim(), added.trim())}\n`, "TENAX_CONFIG", 0o600);

  print(`Tenax will use ${printable(find.llm.model ?? "")}, from ${find.source}.`);
  print(`That is now in ${path}${llm ? `, and what was there is in ${path}.old` : ""}. Check it with: tenax doctor`);
  const rivals = Object.entries({ TENAX_MODEL: find.llm.model, OPENAI_BASE_URL: find.llm.base_url });
  for (const [name, value] of rivals)
    if (env[name] && env[name] !== value) say(`${name} is set, and wins over the file.`);
  return EXIT.ok;
}

async function discover(
  env: Environment,
  { model = env.TENAX_MODEL || undefined, server }: InitOptions,
): Promise<Find[]> {
  const named = server ?? env.OPENAI_BASE_URL?.trim();
  if (named) return findAtNamedServer(named, model, env);
  const [keys, servers] = [findKeys(env, model), await findLocalServers(env, model)];
  // A server that has the model that was named is what the user meant.
  return model ? [...servers, ...keys] : [...keys, ...servers];
}

async function choose(finds: Find[]): Promise<Find | undefined> {
  if (finds.length < 2) return finds[0];
  for (const [index, { llm, source }] of finds.slice(0, MAX_CHOICES).entries()) {
    say(`${index + 1}. ${printable(llm.model ?? "")}, from ${source}`);
  }
  if (!process.stdin.isTTY) say("Taking the first. Choose another with --model and --force.");
  for (;;) {
    const find = finds[Number((process.stdin.isTTY && (await ask("Which one? [1] "))) || 1) - 1];
    if (find) return find;
  }
}

async function goLocal(settings: Settings, env: Environment, { local }: InitOptions): Promise<Find> {
  if (!local)
    say(`No key is in the environment, and no server with a model was found.\nTenax can download and run ${OFFER}.\n`);
  say(`${SMALL_MODEL_TRUTH}\n`);
  const isWanted = local || (process.stdin.isTTY && /^y/i.test(await ask("Download it? [y/N] ")));
  if (!isWanted)
    throw new SetupError(
      "Nothing was set up. Run `tenax init --local` for that model, or set a key such as OPENAI_API_KEY.",
    );
  await ensureLlama(settings, say);
  const file = await ensureModelFile(settings, typeof local === "string" ? local : offeredUrl(env), progressBar());
  return {
    source: "a file that it runs under llama.cpp",
    llm: { model: file.split("/").at(-1), file, context_window: LOCAL_WINDOW },
  };
}

async function ask(prompt: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return (await terminal.question(prompt).finally(() => terminal.close())).trim();
}

/** Redraws one line in a terminal, and elsewhere prints a line for every tenth. */
function progressBar(): (done: number, total: number) => void {
  const { isTTY } = process.stderr;
  let shown = -1;
  return (done, total) => {
    const mark = Math.floor((done / total) * (isTTY ? 500 : 10));
    if (mark === shown) return;
    shown = mark;
    const bar = "#".repeat(Math.floor((done / total) * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
    const line = `[${bar}] ${Math.floor((done / total) * 100)}%  ${formatBytes(done)} of ${formatBytes(total)}`;
    process.stderr.write(isTTY ? `\r\x1b[K${line}${done === total ? "\n" : ""}` : `${line}\n`);
  };
}
