// What `--without` takes out of the product, to show that the checks can fail. The built code is changed as it loads.
import { readFileSync } from "node:fs";

/** Each has the file, its changes as [from, to], and the kind of finding that must follow. */
export const SAFEGUARDS = {
  snapshots: {
    shows: "lost",
    file: "activities/act.js",
    changes: [["const snapshot = mayHaveWritten &&", "const snapshot = false &&"]],
  },
  "job-claim": {
    shows: "started twice",
    file: "tools/commands.js",
    changes: [["jobs.job(callKey(context.call))", "jobs.job(callKey(context.call) + Date.now())"]],
  },
  epochs: {
    shows: "started twice",
    file: "activities/act.js",
    changes: [["if (earlier && isOutOfReach)", "if (false)"]],
  },
  "stored-reply": {
    shows: "asked again",
    file: "activities/think.js",
    changes: [['const hasReply = ofKind(current, "reply").length > 0;', "const hasReply = false;"]],
  },
  checks: {
    shows: "false status",
    file: "activities/verify.js",
    changes: [["if (check && !isDenied)", "if (false)"]],
  },
  "event-cursor": {
    shows: "gap",
    file: "tasks/event-stream.js",
    changes: [["let sent = after;", "let sent = after && (await journal.load(taskId)).lastEvent;"]],
  },
};

const urlOf = (file) => new URL(`../dist/${file}`, import.meta.url).href;

function changed(source, { file, changes }) {
  return changes.reduce((text, [from, to]) => {
    if (!text.includes(from)) throw new Error(`${file} no longer has: ${from}`);
    return text.replace(from, () => to);
  }, source);
}

/** For Tenax's processes. Throws if the product no longer has what is to be changed. */
export function environmentWithout(name) {
  changed(readFileSync(new URL(urlOf(SAFEGUARDS[name].file)), "utf8"), SAFEGUARDS[name]);
  const register = `import {register} from "node:module"; register(${JSON.stringify(import.meta.url)}, {data: "${name}"})`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(register)}` };
}

// These two are Node's module hooks.
let removed;

export function initialize(name) {
  removed = SAFEGUARDS[name];
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (url !== urlOf(removed.file)) return loaded;
  return { ...loaded, source: changed(String(loaded.source), removed) };
}
