// Each check gets what the witnesses and the user know of one task, and yields what is wrong.
import { isDeepStrictEqual } from "node:util";
import { hasEnded } from "../dist/core/task.js";
import { commandsDone, STEPS } from "./script.js";

/** A worker looks for a stored reply and then asks. Another's reply can be stored in between. */
const CROSSING_MS = 1000;
/** How long after its return a worker may still send what it had decided on before it was frozen or cut off. */
const THAWING_MS = 3000;

const timesIn = (text, part) => text.split(part).length - 1;
const repliesIn = (text) => text.match(/Reply \d+\./g) ?? [];

function* lost({ task, copies, messages, history, requests, files }) {
  if (!hasEnded(task.status)) yield `it stopped while ${task.status} (${task.reason})`;
  if (copies !== 1) yield `it was stored ${copies} times`;
  const lastAsked = requests.findLast(({ thread }) => thread === "root")?.text ?? "";
  for (const text of messages) {
    const stored = history.filter(({ event }) => event.type === "message" && event.data.text === text).length;
    const heard = timesIn(lastAsked, text);
    if (stored !== 1 || heard !== 1) yield `"${text}" was stored ${stored} times, and heard ${heard} times`;
  }
  for (const step of STEPS) {
    const results = requests.findLast(({ thread }) => thread === step)?.results ?? [];
    for (const name of commandsDone(results))
      if (!files[step].split("\n").includes(name))
        yield `the model was told that ${name} is done, and its work is gone`;
  }
}

/** The requests for a reply that a viewer had already been shown, each with the time at which it was. */
export function lateRequests({ requests, seen }) {
  const shownAt = new Map();
  for (const { event, at } of seen) {
    if (event.type === "step" && event.data.status === "completed") shownAt.set(`verify of ${event.step}`, at);
    const stored = event.type === "message" && requests.find(({ said }) => said === event.data.text);
    if (stored) shownAt.set(`turn ${stored.turn} of ${stored.thread}`, at);
  }
  return requests.flatMap((request) => {
    const what =
      request.thread === "verify" ? `verify of ${request.step}` : `turn ${request.turn} of ${request.thread}`;
    return request.at > shownAt.get(what) ? { ...request, what, shownAt: shownAt.get(what) } : [];
  });
}

function* askedAgain(known, absencesOf) {
  for (const { what, at, shownAt, worker } of lateRequests(known)) {
    const wasHeldUp = absencesOf(worker).some(({ from, to }) => from < shownAt + CROSSING_MS && at < to + THAWING_MS);
    if (at > shownAt + CROSSING_MS && !wasHeldUp)
      yield `${worker} asked for ${what} ${at - shownAt} ms after it was shown`;
  }
  const { requests, history } = known;
  const kept = [
    ...requests.flatMap(({ thread, text }) => (thread === "verify" ? [] : repliesIn(text))),
    ...history.flatMap(({ event }) => (event.type === "message" ? event.data.text : [])),
  ];
  const turns = requests.filter(({ said }) => kept.includes(said)).map(({ thread, turn }) => `${turn} of ${thread}`);
  for (const [index, turn] of turns.entries()) if (turns.indexOf(turn) < index) yield `turn ${turn} kept two replies`;
}

function* falseStatus({ job, task, history, files }) {
  if (!hasEnded(task.status)) return;
  const steps = task.plan?.steps ?? [];
  const actual = [task.status, ...steps.map(({ status }) => status)].join();
  const expected = job.isDoomed ? "blocked,completed,failed,blocked" : "completed,completed,completed,completed";
  const wasCancelled = job.cancelAfter !== undefined && task.status === "cancelled";
  if (wasCancelled ? actual.includes("in_progress") : actual !== expected)
    yield `it is ${actual} and not ${expected}: ${[task, ...steps].flatMap(({ reason }) => reason ?? []).join(" / ")}`;
  for (const { id, status } of steps)
    if (status === "completed" && timesIn(files[id], "\n") < job.commands)
      yield `step ${id} is completed, but not done`;
  const announced = history.findLast(({ event }) => event.type === "status").event.data.status;
  if (announced !== task.status) yield `it is ${task.status}, and its last event says ${announced}`;
  if (task.pending.length > 0) yield "it has ended, and still asks";
}

function* gap({ seen, history }) {
  const ids = seen.map(({ id }) => id);
  if (ids.some((id, index) => id !== index + 1)) yield `the streams gave the ids ${ids.join()}`;
  const streamed = seen.map(({ id, event }) => ({ id, event }));
  if (!isDeepStrictEqual(streamed.slice(0, history.length), history)) yield "the streams differ from the history";
}

export const CHECKS = { lost, "asked again": askedAgain, "false status": falseStatus, gap };

export const startedTwice = (names) => {
  const known = new Set();
  return names.filter((name) => known.size === known.add(name).size);
};
