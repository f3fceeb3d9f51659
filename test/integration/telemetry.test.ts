// Metrics, traces and logs, of a server and of workers that run alone.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster } from "../support/cluster.js";
import { startCollector } from "../support/collector.js";
import { hasPostgres } from "../support/databases.js";
import { works } from "../support/programs.js";
import { hasVenv } from "../support/python.js";
import { ask, bash, call, httpError, inTurn, plan, ScriptedModel, terminate } from "../support/scripted-model.js";
import { API_KEY, awaitFile, Tenax } from "../support/tenax.js";
import { until } from "../support/wait.js";

const COLLECTOR_KEY = "collector-key-5d1e9a";
const ROOT = "invoke_agent general";

/** By each series's name and labels. */
async function scrape(url) {
  const text = await (await fetch(url)).text();
  const samples = text.split("\n").flatMap((line) => (/^\w/.test(line) ? [line.split(/ (?=\S+$)/)] : []));
  return { text, ...Object.fromEntries(samples.map(([series, value]) => [series, Number(value)])) };
}

const linesOf = ({ stderr }, taskId) =>
  stderr.split("\n").flatMap((line) => (line.includes(taskId) && line.endsWith("}") ? JSON.parse(line) : []));

describe.runIf(hasVenv())("an operator", () => {
  const tenax = new Tenax(undefined, {
    env: { TENAX_LOG: "info", OTEL_BSP_SCHEDULE_DELAY: "50", OTEL_EXPORTER_OTLP_HEADERS: `x-api-key=${COLLECTOR_KEY}` },
    toml: "[llm]\nprice = { input = 2, output = 10 }\n",
  });
  let collector: Awaited<ReturnType<typeof startCollector>>;
  let worker: ReturnType<Tenax["command"]>;
  let first: Awaited<ReturnType<Tenax["submit"]>>;

  async function startWorker(env) {
    worker = tenax.command(["worker"], { env: { TENAX_WORKER_PORT: "0", ...env } });
    [, worker.url] = await worker.said(/Metrics +(\S+)\/metrics/);
  }

  async function stopWorker() {
    worker.child.kill("SIGTERM");
    expect((await worker.done).code).toBe(0);
  }

  const traced = (id, runs = 1) =>
    until(
      () => `the trace in ${JSON.stringify(collector.of(id))}`,
      () => collector.of(id).filter(({ parent }) => !parent).length >= runs && collector.of(id),
    );

  beforeAll(async () => {
    collector = await startCollector();
    tenax.use(await ScriptedModel.start());
    tenax.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.url;
    await tenax.start("--no-worker");
  }, 300_000);

  afterAll(async () => {
    await tenax.dispose();
    await tenax.model.stop();
    collector.stop();
  });

  test("sees a queue grow old while there is no worker", async () => {
    first = await tenax.submit(
      {
        root: [inTurn(httpError(503, "Busy.", { "retry-after": "0" }), plan("Count")), "A confidential answer."],
        1: [bash("echo confidential"), call("confidential_tool"), bash("exit 3"), "Counted."],
      },
      { prompt: "A confidential prompt.", labels: { team: "confidential" } },
    );
    const seen = await scrape(`${tenax.url}/metrics`);
    expect(seen).toMatchObject({ 'tenax_tasks{status="queued"}': 1, 'tenax_tasks{status="completed"}': 0 });
    const age = async () => (await scrape(`${tenax.url}/metrics`)).tenax_queue_age_seconds;
    await until("an older queue", async () => (await age()) > seen.tenax_queue_age_seconds);
    expect(await age()).toBeLessThanOrEqual(
      (Date.now() - Date.parse((await tenax.client.get(first.id)).createdAt)) / 1000,
    );
  });

  test("gets from a worker's port the figures that its task was charged", async () => {
    await startWorker({ OTEL_SERVICE_NAME: "night-shift" });
    const { usage, status } = await tenax.ended(first.id);
    expect(status).toBe("completed");
    const seen = await scrape(`${worker.url}/metrics`);
    expect(seen).toMatchObject({
      tenax_turns_total: 6,
      'tenax_runs_ended_total{status="completed"}': 1,
      'tenax_model_calls_total{model="default",role="plan",outcome="outage"}': 1,
      'tenax_model_calls_total{model="default",role="verify",outcome="ok"}': 1,
      'tenax_model_call_duration_seconds_count{model="default"}': usage.modelCalls + 1,
      'tenax_model_tokens_total{model="default",type="input"}': usage.inputTokens,
      'tenax_model_tokens_total{model="default",type="output"}': usage.outputTokens,
      'tenax_model_cost_dollars_total{model="default"}': expect.closeTo(usage.usd, 9),
      'tenax_tool_calls_total{tool="bash",outcome="ok"}': 1,
      'tenax_tool_calls_total{tool="bash",outcome="error"}': 1,
    });
    expect(seen.process_resident_memory_bytes).toBeGreaterThan(0);
    expect(await (await fetch(`${worker.url}/healthz`)).json()).toMatchObject({ pid: worker.child.pid });
    expect((await fetch(`${worker.url}/v1/tasks`)).status).toBe(404);
  });

  test("gets requests by their route, and nothing that a task or a caller wrote", async () => {
    await fetch(`${tenax.url}/v1/tasks/confidential`);
    await tenax.fetch("/v1/confidential");
    await fetch(`${tenax.url}/confidential`, { method: "PURGE" });
    const seen = await scrape(`${tenax.url}/metrics`);
    expect(seen).toMatchObject({
      'tenax_tasks{status="completed"}': 1,
      tenax_queue_age_seconds: 0,
      'tenax_http_requests_total{method="POST",route="/v1/tasks",status="201"}': 1,
      'tenax_http_requests_total{method="GET",route="/v1/tasks/:id",status="401"}': 1,
      'tenax_http_requests_total{method="GET",route="other",status="404"}': 1,
      'tenax_http_requests_total{method="other",route="other",status="404"}': 1,
    });
    const both = seen.text + (await scrape(`${worker.url}/metrics`)).text;
    expect(both).not.toMatch(new RegExp(`confidential|scripted|${first.id}`));
  });

  test.runIf(works("promtool", "--version"))("gets metrics in which promtool finds no fault", async () => {
    for (const { url } of [tenax, worker]) {
      const input = (await scrape(`${url}/metrics`)).text;
      expect(spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toMatchObject({
        status: 0,
        stderr: "",
      });
    }
  });

  test("follows a task's life in the log by its id", () => {
    const life = [...linesOf(tenax.server, first.id), ...linesOf(worker, first.id)];
    expect(life.filter(({ taskId }) => taskId !== first.id)).toEqual([]);
    const statuses = life.flatMap(({ step, status }) => (status ? `${step ?? "task"} ${status}` : []));
    expect(statuses.slice(0, 2)).toEqual(["task queued", "task running"]);
    expect(statuses.slice(-3)).toEqual(["1 in_progress", "1 completed", "task completed"]);
    expect(life).toContainEqual(expect.objectContaining({ msg: "A model call failed.", outcome: "outage" }));
    expect(life.at(-1)).toMatchObject({ turns: 6, verifiedBy: "steps" });
    expect(JSON.stringify(life)).not.toContain("confidential");
  });

  test("gets one tree for a run, with no text of the task", async () => {
    const spans = await traced(first.id);
    const under = (parent) => spans.filter((span) => span.parent === parent.id);
    const names = (parent) =>
      under(parent).map(({ name, attributes }) => `${name} ${attributes["error.type"] ?? ""}`.trim());
    const [root] = spans;
    const step = under(root).find(({ attributes }) => attributes["tenax.step.id"] === "1");
    const chat = "chat scripted";
    expect(names(root)).toEqual([`${chat} outage`, chat, "execute_tool planning", ROOT, chat]);
    expect(names(step)).toEqual([chat, "execute_tool bash", chat, chat, "execute_tool bash error", chat, chat]);
    expect(spans.map(({ traceId }) => traceId)).toEqual(Array(13).fill(root.traceId));
    expect(spans.filter(({ isError }) => isError)).toHaveLength(2);
    for (const span of under(step)) expect([span.start >= step.start, span.end <= step.end]).toEqual([true, true]);

    const { createdAt, usage } = await tenax.client.get(first.id);
    expect(root).toMatchObject({
      ...{ name: ROOT, parent: "", start: Date.parse(createdAt), path: "/v1/traces", key: COLLECTOR_KEY },
      attributes: {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "general",
        "tenax.status": "completed",
      },
      resource: { "service.name": "night-shift" },
    });
    expect(under(step)[0]).toMatchObject({
      kind: "SPAN_KIND_CLIENT",
      attributes: {
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "scripted",
        "gen_ai.response.finish_reasons": ["tool_call"],
      },
    });
    const tokens = spans.reduce((sum, { attributes }) => sum + (attributes["gen_ai.usage.input_tokens"] ?? 0), 0);
    expect(tokens).toBe(usage.inputTokens);
    expect(JSON.stringify(spans)).not.toContain("confidential");
  });

  test("gets a whole trace across a killed worker, and a new one when the task is reopened", async () => {
    const { id } = await tenax.submit({
      root: [plan("Work"), terminate("blocked", "Stuck."), "Done."],
      1: [bash(`echo > started; ${awaitFile("go")}`), "Worked."],
    });
    await tenax.written(id, "started");
    await until("the first spans", () => collector.of(id).length === 3);
    await tenax.kill(worker);
    await startWorker({ OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" });
    tenax.touch(id, "go");
    const spans = await traced(id);
    expect(new Set(spans.map(({ resource }) => resource["process.pid"])).size).toBe(2);
    expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
    const ids = spans.map((span) => span.id);
    expect(spans.filter(({ parent }) => !ids.includes(parent))).toMatchObject([{ name: ROOT, isError: true }]);

    await tenax.client.send(id, "Go on.");
    const later = (await traced(id, 2)).filter(({ traceId }) => traceId !== spans[0].traceId);
    expect(later.slice(0, 2)).toMatchObject([{ name: ROOT, isError: false }, { parent: later[0].id }]);
    expect(later[0].start).toBeGreaterThanOrEqual(spans[0].end);
  });

  test("gets the text on request, with keys masked", async () => {
    const { id } = await tenax.run(
      { root: [bash(`echo plain ${COLLECTOR_KEY}`), `Not ${API_KEY}.`] },
      { prompt: "Say it." },
    );
    const spans = await traced(id);
    const texts = (name) => spans.flatMap(({ attributes }) => (attributes[name] ? [JSON.parse(attributes[name])] : []));
    expect(texts("gen_ai.tool.call.arguments")).toMatchObject([{ command: "echo plain [redacted]" }]);
    expect(texts("gen_ai.input.messages").slice(0, 2)).toMatchObject([
      [{ role: "user", parts: [{ type: "text", content: expect.stringContaining("Say it.") }] }],
      [{ role: "tool", parts: [{ type: "tool_call_response", response: expect.stringContaining("plain") }] }],
    ]);
    expect(texts("gen_ai.output.messages")[1]).toMatchObject([{ parts: [{ content: "Not [redacted]." }] }]);
    expect(JSON.stringify(spans)).not.toContain(API_KEY);
  });

  test("gets a sampled run whole or not at all, and what was held back when a worker stops", async () => {
    await stopWorker();
    const half = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.5" };
    await startWorker({ ...half, OTEL_BSP_SCHEDULE_DELAY: "3600000" });
    const runs = await Promise.all(Array.from({ length: 24 }, () => tenax.run({ root: ["Hello."] })));
    const sizes = () => [...new Set(runs.map(({ id }) => collector.of(id).length))].sort();
    expect(sizes()).toEqual([0]);
    await stopWorker();
    await until(
      () => `whole traces, and not ${sizes()}`,
      () => String(sizes()) === "0,2",
    );
  });

  test("loses no task, and can stop a worker, while the collector hangs", async () => {
    const silent = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
    await once(silent, "listening");
    const hung = once(silent, "connection");
    const endpoint = `http://127.0.0.1:${silent.address().port}`;
    await startWorker({ OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_TIMEOUT: "1000" });
    const { id } = await tenax.submit({ root: [ask("Which?"), "Done."] });
    await hung;
    await tenax.client.resolve(id, (await tenax.pending(id)).id, { answer: "This." });
    expect((await tenax.ended(id)).status).toBe("completed");
    await worker.said(/Traces are being dropped/);
    await stopWorker();
    expect(worker.stderr.match(/Traces are being dropped/g)).toHaveLength(1);
    silent.close();
  });
});

test.runIf(hasPostgres())("health follows the database, and not Temporal", async ({ onTestFinished }) => {
  const cluster = await Cluster.start();
  onTestFinished(() => cluster.dispose());
  const server = await cluster.server();
  const health = async () => (await fetch(`${server.url}/healthz`)).status;
  await cluster.temporal.kill();
  expect(await health()).toBe(200);
  await server.client.create({ prompt: "Wait for Temporal." });
  const seen = await scrape(`${server.url}/metrics`);
  expect(seen['tenax_tasks{status="queued"}']).toBe(1);
  expect(seen.tenax_queue_age_seconds).toBeGreaterThan(0);

  await cluster.postgres.kill();
  expect(await (await fetch(`${server.url}/healthz`)).json()).toMatchObject({ status: 503, service: "tenax" });
  const { text } = await scrape(`${server.url}/metrics`);
  expect(text).toContain('route="/healthz",status="503"} 1');
  expect(text).not.toContain("tenax_tasks");
  await cluster.postgres.start();
  await until("health", async () => (await health()) === 200);
});
