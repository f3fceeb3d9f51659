// The chat gateway on a real journal, with a chat service in memory. No workflow runs: a test plays the agent.
import { onTestFinished } from "vitest";
import { runChat } from "../../src/server/chat/gateway.js";
import { closeHome, openHome } from "../../src/tasks/open-home.js";
import { TaskService } from "../../src/tasks/service.js";
import { settingsOf } from "./tool-calls.js";
import { until } from "./wait.js";

const MEMBERS = 'users = ["ann"]\ngroups = ["team", "ops"]\napprovers = ["boss"]\n';

/** `before` and `after` are called around each sending, and may throw. */
export async function gatewayWith({ toml = "", env, hasThreads = true, ...traits } = {}) {
  const settings = settingsOf(`[slack]\nbot_token = "b"\napp_token = "a"\n${MEMBERS}${toml}`, env);
  const home = await openHome(settings, "file");
  const { journal } = home;
  const tasks = new TaskService(
    home,
    { deliver: async () => {} },
    () => undefined,
    async () => {},
  );
  const stops = [];
  onTestFinished(async () => {
    for (const stop of stops) await stop();
    await closeHome(home);
  });
  let serial = 0;
  const record = async (message, result = {}) => {
    await rig.before?.(message);
    rig.sent.push(structuredClone({ ...message, at: performance.now() }));
    await rig.after?.(message);
    return result;
  };
  const chat = {
    ...{ maxBytes: 2000, maxAskBytes: 300, gapMs: 0, hasThreads },
    listen: (inbox) => rig.inboxes.push(inbox),
    close: async () => {},
    say: (place, text, sending) =>
      record({ kind: "say", place, text, ...sending }, hasThreads ? { thread: place.thread ?? `t${++serial}` } : {}),
    show: (place, progress, memo, sending) =>
      record({ kind: "show", place, progress, memo, ...sending }, { memo: { ...memo, isPosted: true } }),
    ask: (place, question, sending) => record({ kind: "ask", place, question, ...sending }, { card: question.ticket }),
    settle: (place, _question, text, memo) => record({ kind: "settle", place, text, memo }),
    sendFile: (place, { name, bytes }) => record({ kind: "file", place, name, text: Buffer.from(bytes).toString() }),
    ...traits,
  };
  const emit = (id, ...drafts) =>
    journal.change(id, (change) => {
      for (const draft of drafts) change.emit(draft);
    });
  const rig = {
    ...{ home, journal, tasks, sent: [], inboxes: [], emit },
    /** Gives the way to stop it. */
    start() {
      const stopping = new AbortController();
      const desk = { home, tasks, service: "slack", members: settings.chat.slack };
      const running = runChat(desk, async () => chat, stopping.signal);
      rig.stop = () => {
        stopping.abort();
        return running;
      };
      stops.push(rig.stop);
      return rig.stop;
    },
    inbox: () => until("the gateway to listen", () => rig.inboxes.at(-1)),
    async write(text, { user = "ann", chat = "team", thread = hasThreads ? "t" : undefined, ...more } = {}) {
      const received = { id: `m${++serial}`, place: { chat, thread }, user, text, isDirect: false, isAddressed: true };
      return (await rig.inbox()).message({ ...received, files: [], ...more });
    },
    /** Writes, and gives the id of the newest task. */
    async begin(...message) {
      await rig.write(...message);
      return (await rig.all()).at(-1).id;
    },
    all: async () => (await journal.list({ limit: 100 })).reverse(),
    of: (kind) => rig.sent.filter((each) => each.kind === kind),
    texts: () => rig.of("say").map(({ text }) => text),
    events: async (id, type) => (await journal.findEvents(id, { type, limit: 100 })).map(({ event }) => event.data),
    /** Until nothing is left to tell. */
    quiet() {
      const due = () => journal.access.db.selectFrom("chat_links").selectAll().where("due_at", "is not", null);
      return until("the gateway to rest", async () => (await due().execute()).length === 0, 20_000);
    },
    ask: (id, item) =>
      journal.change(id, (change) => {
        change.addPending({ id: "item1", call: { thread: "root", turn: ++serial, position: 0 }, ...item });
        change.takeUp();
      }),
    call: (id, call, text = "done") =>
      emit(
        id,
        { type: "tool_call", data: { id: call, name: "bash", arguments: {}, summary: `bash: ${call}` } },
        { type: "tool_result", data: { id: call, name: "bash", text, isError: false } },
      ),
    async end(id, answer, { status = "completed", reason, files = {} } = {}) {
      for (const [path, text] of Object.entries(files)) await (await tasks.workspace(id)).write(path, text);
      await journal.change(id, (change) => {
        const listed = Object.entries(files).map(([path, { length }]) => ({ path, size: length }));
        Object.assign(change.task.state, { answer, files: listed });
        if (answer) change.emit({ type: "message", data: { role: "assistant", text: answer } });
        return change.end(status, reason);
      });
    },
  };
  rig.start();
  return rig;
}
