// llama.cpp's server, run for a model file when it is first needed.
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../computer/hash.js";
import { freePort, LOOPBACK } from "../computer/ports.js";
import { kill, listProcesses } from "../computer/processes.js";
import { isProgram, onPath } from "../computer/programs.js";
import { SetupError } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import { type ModelSettings, settingOf } from "../settings/models.js";
import type { Settings } from "../settings/settings.js";

export const LOCAL_WINDOW = 16_384;
const EMBEDDING_WINDOW = 2048;
export const GET_LLAMA =
  "Install llama.cpp, for example with `brew install llama.cpp`, so that llama-server is on your PATH.";

export const llamaPrefix = ({ cacheDir }: Settings) => join(cacheDir, "llama.cpp");

export function llamaProgram(settings: Settings): string | undefined {
  return onPath("llama-server") ?? [join(llamaPrefix(settings), "bin/llama-server")].find(isProgram);
}

type Address = Required<Pick<ModelSettings, "baseUrl" | "apiKey">>;

function launchFor(use: ModelSettings | "embeddings"): { flags: string[]; logFile: string; fix: string } {
  if (use === "embeddings") {
    // An embedding model takes a text in one batch.
    const sizes = ["--ctx-size", "--batch-size", "--ubatch-size"].flatMap((flag) => [flag, String(EMBEDDING_WINDOW)]);
    return {
      flags: ["--embeddings", ...sizes],
      logFile: "llama-embeddings.log",
      fix: "Correct knowledge.embeddings.file.",
    };
  }
  const fix = `Correct ${settingOf(use, "file")}, or run \`tenax init\`.`;
  return { flags: ["--ctx-size", String(use.contextWindow), "--jinja"], logFile: "llama.log", fix };
}

export class LocalServer {
  private child?: ChildProcess;
  private ready?: Promise<Address>;
  /** Keeps the machine's other users, and pages in a browser, off the server. */
  private readonly apiKey = randomBytes(16).toString("hex");

  constructor(
    private readonly file: string,
    private readonly use: ModelSettings | "embeddings",
    private readonly settings: Settings,
  ) {}

  /** Starts the server if it is not running. */
  address(): Promise<Address> {
    this.ready ??= this.start().catch((error) => {
      this.ready = undefined;
      throw error;
    });
    return this.ready;
  }

  async stop(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
  }

  private async start(): Promise<Address> {
    const { file, apiKey } = this;
    const { flags, logFile, fix } = launchFor(this.use);
    const { home } = this.settings;
    const program = llamaProgram(this.settings);
    if (!program) throw new SetupError(GET_LLAMA);
    if (!existsSync(file)) throw new SetupError(`There is no file ${file}. ${fix}`);
    const mark = sha256(home.path).slice(0, 16);
    await killOrphans(mark);

    const port = await freePort(0);
    // With one slot each request has the whole window, and parallel steps take turns.
    const args = ["--model", file, "--host", LOOPBACK, "--port", String(port), "--parallel", "1", ...flags];
    const output = openSync(home.file(logFile), "w");
    const env = { ...process.env, LLAMA_API_KEY: apiKey, TENAX_LLAMA: `${mark}.${process.pid}` };
    const child = spawn(program, args, { env, stdio: ["ignore", output, output] });
    closeSync(output);
    this.child = child;
    const forget = () => {
      this.child = undefined;
      this.ready = undefined;
    };
    child.once("exit", forget).once("error", forget);

    const origin = `http://${LOOPBACK}:${port}`;
    while (this.child === child) {
      if (
        await fetch(`${origin}/health`).then(
          ({ ok }) => ok,
          () => false,
        )
      )
        return { baseUrl: `${origin}/v1`, apiKey };
      await sleep(100);
    }
    const said = oneLine(home.read(logFile)?.split("\n").at(-1) ?? "", 200);
    throw new SetupError(`llama.cpp could not load ${file} (${said}). See ${home.file(logFile)}.`);
  }
}

/** A server whose Tenax was killed would hold its memory for ever. */
async function killOrphans(mark: string): Promise<void> {
  for (const { pid, parent, text } of await listProcesses()) {
    const owner = new RegExp(`TENAX_LLAMA=${mark}\\.(\\d+) `).exec(text)?.[1];
    if (owner && Number(owner) !== parent) kill(pid);
  }
}
