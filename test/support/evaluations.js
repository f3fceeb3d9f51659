// Evaluations of scripted cases.
import { expect } from "vitest";
import { until } from "./wait.js";

export const like = (pattern) => expect.stringMatching(pattern);

/** The address that stood in a prompt for the `{{site}}` of `{{site}}/start`. */
export const siteIn = ({ text }) => /http:\/\/127\.0\.0\.1:\d+(?=\/start)/.exec(text)[0];

export function evaluationsOf(tenax) {
  /** A case, and the requests that its scripted agent gets. A list stands for the root's replies. */
  function scripted(name, threads, more = {}) {
    const { prompt, of } = tenax.model.script(Array.isArray(threads) ? { root: threads } : threads, more.prompt);
    return { case: { name, expect: {}, ...more, prompt }, of };
  }
  const start = (cases, more) =>
    tenax.client.evaluations.create({ name: "suite", cases: cases.map((each) => each.case), ...more });
  const when = (id, holds) =>
    until(
      async () => `${holds} in ${JSON.stringify(await tenax.client.evaluations.get(id))}\n${tenax.server.stderr}`,
      async () => {
        const evaluation = await tenax.client.evaluations.get(id);
        return holds(evaluation) && evaluation;
      },
    );
  const ended = (id) => when(id, ({ status }) => status !== "running");
  const taskOf = async (id, position) =>
    (await when(id, ({ trials }) => trials[position].taskId)).trials[position].taskId;

  /** Each case's state and faults. */
  async function run(...cases) {
    const { trials } = await ended((await start(cases, { parallel: 8 })).id);
    return Object.fromEntries(trials.map((trial) => [trial.case, [trial.state, ...trial.faults].join(": ")]));
  }
  return { scripted, start, ended, taskOf, run };
}
