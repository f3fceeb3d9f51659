// Git on this machine. Paths and output are "byte strings", one character a byte, because a name need not be UTF-8.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { codeOf, Refusal } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import { kill } from "../processes.js";

export const bytesOf = (byteString: string) => Buffer.from(byteString, "latin1");
export const toByteString = (name: string) => Buffer.from(name).toString("latin1");
export const fromByteString = (byteString: string) => bytesOf(byteString).toString();
export const fieldsOf = (output: Buffer) => output.toString("latin1").split("\0").slice(0, -1);

/** Git ran and said no. */
export class GitFailure extends Error {
  override readonly name = "GitFailure";
}

const needsGit = () => new Refusal("invalid", "repo: the server needs git 2.31 or later. Install it.");

export function unlessGitFailure(error: unknown): undefined {
  if (!(error instanceof GitFailure)) throw error;
  return undefined;
}

export interface GitOptions {
  cwd?: string;
  /** Reads the settings of the user that Tenax runs as, for their ignore rules and their logins. */
  asUser?: boolean;
  config?: [name: string, value: string][];
  env?: Record<string, string>;
  input?: Iterable<Buffer> | AsyncIterable<Buffer>;
  signal?: AbortSignal;
}

const RUNS_NOTHING: [string, string][] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", ""],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];
/** Git's other variables could point it at another repository, as they do inside a hook. */
const USERS_OWN = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSH|SSH_COMMAND|SSL_\w+|EXEC_PATH)$/;

export function startGit(args: string[], { cwd = "/", asUser, config = [], env }: GitOptions) {
  const inherited = asUser
    ? Object.fromEntries(Object.entries(process.env).filter(([name]) => USERS_OWN.test(name)))
    : { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };
  const settings = [...RUNS_NOTHING, ...config];
  // The values are in the environment, because any user of the machine can read a command line.
  const flags = settings.map(([name], index) => `--config-env=${name}=TENAX_GIT_${index}`);
  return spawn("git", [...flags, ...args], {
    cwd,
    env: {
      ...inherited,
      ...Object.fromEntries(settings.map(([, value], index) => [`TENAX_GIT_${index}`, value])),
      ...{ LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "file" },
      ...{ GIT_TERMINAL_PROMPT: "0", GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" },
      ...env,
    },
    // With no terminal, neither git nor ssh can wait for a password.
    detached: true,
  });
}

export async function git(args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input = [], signal } = options;
  signal?.throwIfAborted();
  const child = startGit(args, options);
  const stop = () => child.pid && kill(-child.pid);
  signal?.addEventListener("abort", stop);
  let inputFault: unknown;
  const [[code], output, complaint] = await Promise.all([
    once(child, "close"),
    buffer(child.stdout),
    text(child.stderr),
    pipeline(input, child.stdin).catch((error) => {
      if (!/^(EPIPE|ERR_STREAM_)/.test(codeOf(error) ?? "")) inputFault = error;
    }),
  ])
    .catch((error) => {
      throw codeOf(error) === "ENOENT" ? needsGit() : error;
    })
    .finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();
  if (inputFault) throw inputFault;
  if (code === 0) return output;
  if (complaint.includes("unknown option: --config-env")) throw needsGit();
  if (/No space left on device|Disk quota exceeded/.test(complaint))
    throw Object.assign(new Error("The disk is full."), { code: "ENOSPC" });
  throw new GitFailure(oneLine(complaint.replace(/^(fatal|error): /gm, ""), 500) || `git ${args[0]} failed.`);
}

export async function gitLine(args: string[], options: GitOptions): Promise<string> {
  return String(await git(args, options)).replace(/\n$/, "");
}

export async function withTempDir<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), "tenax-git-"));
  return use(dir).finally(() => rm(dir, { recursive: true, force: true }));
}
