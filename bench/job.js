// The scripted work that every contender does: one call a turn, and then an answer.
import { bash, editor } from "../test/support/scripted-model.js";

export const RESULT_BYTES = 4096;
const LINES = 50;
const WORDS = "the quick survey of northern orders found several late parcels and one missing invoice".split(" ");

const prose = (number) =>
  Array.from({ length: 1000 }, (_, index) => WORDS[(index * index + number * index + number) % WORDS.length]).join(" ");
const fileOf = (bytes) =>
  Array.from({ length: LINES }, (_, index) => `<${index + 1}> ${prose(index)}`.slice(0, bytes)).join("\n");
export const FILES = { lines: fileOf(20), pages: fileOf(RESULT_BYTES) };

/** Each gives the call for a line's number. The result has that number in angle brackets. */
export const CALLS = {
  line: (line) => editor("view", "lines", { view_range: [line, line] }),
  page: (line) => editor("view", "pages", { view_range: [line, line] }),
  command: (line) => bash(`echo '<${line}>' | tee -a log`),
};

/** `stamps` has the time of each turn's request. `onTurn` and `onSummary` see each request, and the first may hold it. */
export function scriptJob(model, { turns, call, onTurn, onSummary }) {
  const stamps = [];
  const lineOf = (turn) => (turn % LINES) + 1;
  const root = async (request) => {
    const turn = stamps.push(performance.now()) - 1;
    // Thousands of kept requests would slow the scripted model down.
    requests.length = 0;
    if (turn > 0 && !request.results.at(-1).includes(`<${lineOf(turn - 1)}>`))
      throw new Error(`a wrong result: ${request.results.at(-1)}`);
    await onTurn?.(turn, request);
    return turn < turns ? { calls: [{ ...call(lineOf(turn)).calls[0], id: `call_${turn}` }] } : "Done.";
  };
  const summarize = (request) => {
    onSummary?.(request);
    return prose(0).slice(0, 2000);
  };
  const { prompt, requests } = model.script({ root, summarize });
  return { prompt, turns, stamps };
}
