// What the model says in one task, and the witness of what it is asked.
import { setTimeout as sleep } from "node:timers/promises";
import { NO_RESULT } from "../dist/model/transcript.js";
import { ask, bash, call, plan, verdict } from "../test/support/scripted-model.js";

export const STEPS = ["a", "b", "c"];
export const QUESTION = "Which colour?";
let replies = 0;

/** The commands that a step's results say were done. */
export const commandsDone = (results) => results.flatMap((text) => /^did (\S+)$/m.exec(text)?.[1] ?? []);

/** A request that ends with a reply which nothing has come of asks for that reply's turn again. */
const turnOf = ({ turn, last, body }) => turn - Number(last === NO_RESULT || body.messages.at(-1).role === "assistant");

/** Steps a and b run at once, and c needs both. Each goes on until it has been told of `commands` that succeeded. */
export function scriptTask(world, { number, commands, seconds, isDoomed, detour, thinkingMs }) {
  const requests = [];

  const planned = plan(
    { id: "a", title: "First part", needs: [] },
    { id: "b", title: "Second part", needs: [], ...(isDoomed && { check: "false" }) },
    { id: "c", title: "Last part", needs: ["a", "b"], check: `test $(wc -l < c.log) -ge ${commands}` },
  );
  const root = ({ turn }) => (turn === 0 ? planned : {});
  const step = ({ thread, turn, results }) => {
    if (thread === "a" && turn === 1 && detour)
      return detour === "question" ? ask(QUESTION) : call("sleep", { seconds: 1 });
    if (commandsDone(results).length >= commands) return {};
    // Named by its turn, so that a second reply for the same turn would show as a second start.
    const name = `${number}.${thread}.${turn}`;
    return bash(
      `echo ${name} >> ${world.commandLog}; sleep ${seconds}; echo ${name} >> ${thread}.log; echo did ${name}`,
    );
  };

  /** No two replies are alike, so events and later requests show which one was stored. */
  const witnessed = (reply) => (request) => {
    const { thread, headers, text, results } = request;
    const turn = turnOf(request);
    const [worker] = /worker-\d+/.exec(headers.authorization);
    const said = world.modelFault ? undefined : `Reply ${++replies}.`;
    requests.push({ thread, turn, step: headers["x-tenax-step"], at: Date.now(), worker, text, results, said });
    return said ? sleep(thinkingMs, { text: said, ...reply({ ...request, turn }) }) : world.modelFault();
  };
  const script = world.cluster.model.script({
    root: witnessed(root),
    ...Object.fromEntries(STEPS.map((id) => [id, witnessed(step)])),
    verify: witnessed(() => ({ text: verdict(true) })),
  });
  const forget = () => {
    script.requests.length = 0;
    requests.length = 0;
  };
  return { prompt: script.prompt, requests, forget };
}
