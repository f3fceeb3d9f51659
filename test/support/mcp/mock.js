// An MCP server written on the wire, so that it can misbehave as real ones do. stdio.js and http.js carry it.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
export const said = (text) => ({ content: [{ type: "text", text }] });
export const tool = (name, more) => ({
  name,
  description: `The tool ${name}.`,
  inputSchema: { type: "object" },
  ...more,
});

const READS = { annotations: { readOnlyHint: true } };
const TOOLS = [
  ...["reply", "count", "noisy", "crash", "hang", "slow", "grow", "ask", "visit", "huge", "fork"].map((name) =>
    tool(name),
  ),
  ...["env", "peek"].map((name) => tool(name, READS)),
  tool("wipe", { annotations: { destructiveHint: true } }),
  tool("echo", { inputSchema: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] } }),
];

/** One session. `pages` are tools/list's results by cursor; `witness` is a file that gets a line for each message. */
export function mockSession({ pages = { first: { tools: TOOLS } }, instructions, witness, isDeaf } = {}) {
  let count = 0;
  let hasGrown = false;
  let isInitialised = false;
  const answers = new Map();
  const note = (line) => witness && appendFileSync(witness, `${line}\n`);
  const never = () => new Promise(() => {});
  const tools = {
    reply: ({ result, error }) => (error ? Promise.reject(error) : result),
    count: () => said(`${++count}`),
    env: () => said(JSON.stringify({ ...process.env, pid: process.pid })),
    crash: () => process.stderr.write("fatal: out of cheese\n", () => process.exit(3)) && never(),
    huge: () => said("x".repeat(33 * 1024 * 1024)),
    hang: never,
    peek: never,
    noisy({ isFatal }) {
      process.stdout.write('Connecting...\n{"level":"info"}\nprogress {"id": 50%');
      return isFatal ? never() : said("heard");
    },
    fork() {
      process.on("SIGTERM", () => {});
      setInterval(() => {}, 1000);
      return said(`${process.pid} ${spawn("sleep", ["600"], { stdio: "inherit" }).pid}`);
    },
    async slow({ beats }, send, { progressToken }) {
      for (let progress = 1; progress <= beats; progress++) {
        await new Promise((resolve) => setTimeout(resolve, 100));
        send({ method: "notifications/progress", params: { progressToken, progress, total: beats } });
      }
      return said("finished");
    },
    grow(_, send) {
      hasGrown = true;
      send({ method: "notifications/tools/list_changed" });
      return said("grown");
    },
    async ask(params, send) {
      const id = `question-${answers.size}`;
      const answer = new Promise((resolve) => answers.set(id, resolve));
      send({ id, method: "elicitation/create", params });
      return said(JSON.stringify(await answer));
    },
    visit() {
      const elicitations = [{ mode: "url", elicitationId: "e", url: "https://pay.example/x", message: "Pay first." }];
      return count++ > 0 ? said("paid") : Promise.reject({ code: -32042, message: "Visit.", data: { elicitations } });
    },
  };
  const methods = {
    initialize({ protocolVersion }) {
      isInitialised = true;
      const serverInfo = { name: "mock", version: "1" };
      return isDeaf ? never() : { protocolVersion, capabilities: { tools: {} }, serverInfo, instructions };
    },
    "tools/list": ({ cursor = "first" } = {}) =>
      hasGrown
        ? { tools: [tool("sprout")] }
        : (pages[cursor] ?? Promise.reject({ code: -32602, message: "Bad cursor." })),
    "tools/call"({ name, arguments: args, _meta }, send) {
      if (!isInitialised) return Promise.reject({ code: -32602, message: "Not initialised." });
      return (tools[name] ?? (() => said(`${name} ${JSON.stringify(args)}`)))(args, send, _meta);
    },
  };
  /** Settles once the message has had its reply. */
  return async ({ id, method, params, result }, write) => {
    const send = (message) => write({ jsonrpc: "2.0", ...message });
    if (!method) return answers.get(id)(result);
    note(method === "tools/call" ? `call ${params.name}` : method);
    if (id === undefined) return;
    try {
      send({ id, result: await methods[method](params, send) });
    } catch (error) {
      send({ id, error });
    }
  };
}
