// A person with one task, who reaches any server, and sends a request again until it is answered.
import { setTimeout as sleep } from "node:timers/promises";
import { isRefusal } from "../dist/client/transport.js";
import { TenaxClient } from "../dist/client.js";
import { hasEnded } from "../dist/core/task.js";
import { TOKEN } from "../test/support/tenax.js";
import { Dice } from "./dice.js";
import { STEPS, scriptTask } from "./script.js";

const REQUEST_MS = 4000;
/** A task that shows nothing new for so long is taken for lost. */
const PATIENCE_MS = 180_000;

export class User {
  /** The stored events as the streams gave them, each with the time at which it came. */
  seen = [];
  messages = [];
  #lastNews = Date.now();
  #isDone = false;

  constructor(world, seed, number) {
    this.world = world;
    this.routes = new Dice(seed, "routes", number);
    const dice = new Dice(seed, "task", number);
    const cancels = dice.between(1, 10) === 1;
    const pause = () => dice.between(0, 6000);
    this.job = {
      number,
      commands: dice.between(1, 3),
      seconds: dice.pick([0, 1.5, 5]),
      isDoomed: dice.between(1, 8) === 1,
      detour: dice.pick([undefined, "question", "sleep"]),
      cancelAfter: cancels ? pause() : undefined,
      messagesAfter: Array.from({ length: cancels ? 0 : dice.between(0, 2) }, pause),
      // A fault must often find a model call or a command under way, or it tests only the easy moments.
      thinkingMs: dice.pick([0, 500, 2000]),
    };
    this.script = scriptTask(world, this.job);
  }

  /** Gives all that is known of the task once it has ended, or has been given up on. */
  async run() {
    const { number } = this.job;
    const request = { prompt: this.script.prompt, labels: { chaos: String(number) } };
    const { id } = await this.#insist((client) => client.create(request, { idempotencyKey: `task-${number}` }));
    const watching = this.#watch(id);
    try {
      await this.#stepIn(id);
      const task = await this.#ended(id);
      const history = await this.#insist((client) => client.history(id, { after: 0, limit: 1000 }));
      while (this.#isPatient && (this.seen.at(-1)?.id ?? 0) < history.at(-1).id) await sleep(50);
      const { tasks } = await this.#insist((client) => client.list({ label: [`chaos:${number}`] }));
      const files = {};
      for (const step of STEPS) files[step] = await this.#read(id, `${step}.log`);
      const { job, seen, messages, script } = this;
      return { job, task, history, seen, messages, files, copies: tasks.length, requests: script.requests };
    } finally {
      this.#isDone = true;
      await watching;
    }
  }

  get #isPatient() {
    return Date.now() - this.#lastNews < PATIENCE_MS;
  }

  async #stepIn(id) {
    const { number, messagesAfter, cancelAfter } = this.job;
    for (const [index, ms] of messagesAfter.entries()) {
      await sleep(ms);
      const text = `Mind note ${number}.${index}!`;
      await this.#insist((client) => client.send(id, text, { idempotencyKey: `message-${index}` }));
      this.messages.push(text);
    }
    if (cancelAfter === undefined) return;
    await sleep(cancelAfter);
    await this.#insist((client) => client.cancel(id)).catch(unless(409));
  }

  async #ended(id) {
    for (; ; await sleep(400)) {
      const task = await this.#insist((client) => client.get(id));
      if (hasEnded(task.status) || !this.#isPatient) return task;
      for (const item of task.pending) {
        const answer = (client) => client.resolve(id, item.id, { answer: "Teal." }, { idempotencyKey: item.id });
        await this.#insist(answer).catch(unless(404, 409));
      }
    }
  }

  /** Moves to another server every few seconds, as well as when one fails. */
  async #watch(id) {
    for (; !this.#isDone; await sleep(100)) {
      try {
        for await (const each of this.#anyServer().events(id, { after: this.seen.at(-1)?.id })) {
          if (each.id === undefined) continue;
          this.#lastNews = Date.now();
          this.seen.push({ ...each, at: this.#lastNews });
        }
      } catch (error) {
        if (isRefusal(error)) return this.world.find("gap", `${id}: its events were refused: ${error.message}`);
      }
    }
  }

  async #read(id, path) {
    const bytes = await this.#insist((client) => client.readFile(id, path)).catch(unless(404));
    return new TextDecoder().decode(bytes);
  }

  async #insist(send) {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(200)) {
      try {
        return await send(this.#anyServer());
      } catch (error) {
        if (isRefusal(error) || Date.now() > deadline) throw error;
      }
    }
  }

  #anyServer() {
    const urls = this.world.servers.flatMap(({ member }) => member.url ?? []);
    const send = (request) => fetch(request, { signal: AbortSignal.timeout(REQUEST_MS) });
    return new TenaxClient({ url: this.routes.pick(urls), token: TOKEN, fetch: send });
  }
}

const unless =
  (...statuses) =>
  (error) => {
    if (!statuses.includes(error.status)) throw error;
  };
