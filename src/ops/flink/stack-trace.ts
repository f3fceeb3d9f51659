// Java's stack traces, as Flink prints them.
import { oneLine } from "../../core/text.js";

const PLATFORM = /^(java|javax|jdk|sun|com\.sun|scala|akka|org\.apache\.(flink|pekko))\./;

export interface DeepestCause {
  /** The class without its package, and the message. */
  text: string;
  /** The innermost frame of the job's own code. */
  frame?: string;
}

export function deepestCause(trace: string): DeepestCause {
  // A suppressed exception's causes are indented, and so are not split off.
  const causes = trace.split(/^Caused by: /m);
  const message = (causes.at(-1) ?? "").split(/^\s+(?:at |\.\.\. \d)/m)[0] ?? "";
  const frames = causes.reverse().flatMap((cause) => [...cause.matchAll(/^\tat (.+)/gm)].map(([, at = ""]) => at));
  return { text: withoutPackages(oneLine(message, 600), 260), frame: frames.map(plainFrame).find(isOwnFrame) };
}

const withoutPackages = (text: string, max: number) =>
  oneLine(text.replace(/\b(?:[a-z]\w*\.){2,}(?=[A-Z])/g, "").replace(/^(SerializedThrowable: )+/, ""), max);

/** Without its module, class loader and jar. */
export const plainFrame = (frame: string) => oneLine(frame.replace(/^[^(]*\/(?!0x)|\s~?\[.*$/g, ""), 140);

export const isOwnFrame = (frame: string) => !PLATFORM.test(frame);
