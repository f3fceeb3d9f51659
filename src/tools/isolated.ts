// Parsers and engines run in a process of their own. On a hostile file they could stop the worker's heartbeat, or use
// up its memory.
import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Refusal } from "../core/errors.js";
import { oneLine } from "../core/text.js";

export interface Isolation {
  /** What is being done, for messages: "Reading report.pdf". */
  subject: string;
  seconds: number;
  /** Of JavaScript's heap. Default: 1,024. */
  megabytes?: number;
  signal?: AbortSignal;
}

type Answer<Output> = { output: Output } | { error: string };

/** Runs `src/tools/<module>`, which calls `serveIsolated`. The process gets none of Tenax's variables. */
export function runIsolated<Input, Output>(module: string, input: Input, limits: Isolation): Promise<Output> {
  const { subject, seconds, megabytes = 1024, signal } = limits;
  const child = fork(fileURLToPath(new URL(`../../dist/tools/${module}`, import.meta.url)), {
    execArgv: [`--max-old-space-size=${megabytes}`],
    env: { TZ: process.env.TZ, LANG: process.env.LANG, TMPDIR: process.env.TMPDIR },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    killSignal: "SIGKILL",
    signal,
  });
  let complaints = "";
  child.stderr?.on("data", (text) => {
    complaints = `${complaints}${text}`.slice(-8000);
  });
  let timer: NodeJS.Timeout;
  return new Promise<Output>((resolve, reject) => {
    timer = setTimeout(
      () => reject(new Refusal("too_large", `${subject} was stopped after ${seconds} s.`)),
      seconds * 1000,
    );
    child.on("message", (answer: Answer<Output>) =>
      "error" in answer ? reject(new Refusal("invalid", answer.error)) : resolve(answer.output),
    );
    child.on("error", reject).on("close", (code, killedBy) => {
      const cause = /heap|out of memory/i.test(complaints)
        ? `needed more than ${megabytes} MB of memory, and was stopped`
        : `broke off (${killedBy ?? `exit code ${code}`}): ${oneLine(complaints, 300)}`;
      reject(new Refusal("too_large", `${subject} ${cause}.`));
    });
    child.send({ input, seconds }, () => {});
  }).finally(() => {
    clearTimeout(timer);
    child.kill("SIGKILL");
  });
}
