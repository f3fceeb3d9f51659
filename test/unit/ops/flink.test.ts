// The digests, on what real clusters answered while each fault was provoked.
import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { estimateTokens } from "../../../src/core/tokens.js";
import { Cluster } from "../../../src/ops/flink/cluster.js";
import { Examination, PARTS } from "../../../src/ops/flink/examination.js";
import { createTools } from "../../../src/ops/flink/index.js";
import { findJob } from "../../../src/ops/flink/jobs.js";
import { replay } from "../../../src/ops/flink/recording.js";
import { definitionOf } from "../../../src/tools/toolbox.js";

const { signal } = new AbortController();
const tools = createTools({ opsServers: [], network: { certificates: [] } });
const recordingOf = (version) =>
  readFileSync(new URL(`../../../evals/flink/recordings/${version}.json.gz`, import.meta.url));
const pointsTo = (fault, cause, operator = "") => `Points to: fault ${fault}, cause ${cause}, operator "${operator}".`;

async function ask(recording, name, args) {
  const tool = tools.find((each) => each.name === `flink_${name}`);
  return (await tool.run(args, { signal, flinkRecording: async () => recording })).text;
}

describe.each(["1.20", "2.2"])("Flink %s", (version) => {
  const recording = recordingOf(version);

  test.each([
    [
      "invoice",
      "job_failure",
      "bad_record",
      "add-tax",
      /NumberFormatException: For input string: "N\/A".*Pipelines.java/,
    ],
    [
      "loyalty",
      "job_failure",
      "bad_record",
      "award-points",
      /failed.* \d+ times.*DateTimeParseException: Text '31\/02\/2026'/,
    ],
    ["shipment", "job_failure", "infrastructure", "", /TaskManager with id \S+ is no longer reachable/],
    [
      "clickstream",
      "backlog",
      "slow_operator",
      "classify-page",
      /busy (9\d|100)%.*back-pressured (9\d|100)%.*growing by 1\d\d\/s/,
    ],
    ["seller", "backlog", "hot_key", "score-seller", /subtask \d of 4 takes 9\d% of the records/],
    ["energy", "stalled_stream", "upstream_silent", "Source: meter-readings", /read no record in \d/],
    [
      "ad spend",
      "stalled_stream",
      "idle_input",
      "Source: partner-clicks",
      /"sum-per-advertiser" took \d+ .* never set/,
    ],
    [
      "fraud",
      "checkpoint_failure",
      "back_pressure",
      "apply-rules",
      /expired before completing.*\n.*"apply-rules" is busy/,
    ],
    ["visitor", "checkpoint_failure", "state_too_large", "build-session", /maxSize=5242880/],
    ["inventory", "checkpoint_failure", "storage", "", /Exception: .*\/var\/flink\/checkpoints/],
  ])("%s: %s from %s", async (job, fault, cause, operator, evidence) => {
    const text = await ask(recording, "diagnose", { job });
    const [lead] = text.split("\n\n");
    expect(lead).toContain(pointsTo(fault, cause, operator));
    expect(lead).toMatch(evidence);
    expect(estimateTokens(text)).toBeLessThan(650);
  });

  test.each([
    ["order", /"Source: orders" x1: in (4[89]|5[012])\/s/],
    ["refunds", /"daily-sum" takes records and emitted none.*not yet due/],
  ])("%s is healthy, as a whole and in each part", async (job, figure) => {
    const text = await ask(recording, "diagnose", { job });
    expect(text).toContain(`Nothing stands out.\n${pointsTo("none", "none")}`);
    expect(text).toMatch(figure);
    for (const part of PARTS.filter((each) => each !== "threads"))
      expect(await ask(recording, "inspect", { job, part })).toMatch(/^Nothing stands out\.\n/);
  });

  test.each([
    ["inspect", { job: "clickstream", part: "threads" }, /"classify-page": TIMED_WAITING in .*sleep.*Pipelines/],
    ["inspect", { job: "seller", part: "load" }, /Subtasks of "score-seller":\n- \d: in \d\d\/s, busy (9\d|100)%/],
    ["inspect", { job: "ad spend", part: "progress" }, /web-clicks": advancing.*partner-clicks": never set/s],
    ["inspect", { job: "clickstream", part: "checkpoints" }, /"classify-page": start delay [\d.]+ s, alignment/],
    ["inspect", { job: "order", part: "memory" }, /TaskManager \S+: heap \d+% of [\d.]+ .iB.*time in GC \d+%/],
    ["inspect", { job: "invoice", part: "load" }, /does not show health.*only a running job has/s],
    ["logs", { job: "visitor", text: "MAXSIZE" }, /JobManager.*\d+ like: .*Cause: IOException: Size of the state/s],
    ["logs", { job: "invoice" }, /TaskManager.*:\n- [^[].*NumberFormatException.*\n- \[\?]/],
    ["jobs", {}, /^Stands out: [23] of 12 jobs.*"invoice-export" FAILED.*"order-totals" RUNNING/s],
  ])("%s %j", async (name, args, expected) => {
    expect(await ask(recording, name, args)).toMatch(expected);
  });
});

describe("a recording that is altered to show what was not provoked", () => {
  const original = String(gunzipSync(recordingOf("1.20")));

  /** `edits` are [the end of a path, a function that changes or replaces its reply]. */
  function altered(...edits) {
    const { samples } = JSON.parse(original);
    for (const { replies } of samples)
      for (const [end, edit] of edits)
        for (const path of Object.keys(replies).filter((path) => new RegExp(`${end}$`).test(path)))
          replies[path] = edit(replies[path], path) ?? replies[path];
    return gzipSync(JSON.stringify({ samples }), { level: 1 });
  }
  const diagnose = (job, ...edits) => ask(altered(...edits), "diagnose", { job });
  const VERTEX = "/vertices/\\w+";
  const history = (entries) => ["/exceptions", () => ({ exceptionHistory: { entries, truncated: false } })];
  const start = JSON.parse(original).samples[0].at;
  const thrown = (stacktrace, timestamp = start) => ({ stacktrace, timestamp, taskName: "parse (1/1) - execution #0" });
  const frozen = () => {
    const first = new Map();
    return (reply, path) => first.get(path) ?? first.set(path, reply).get(path);
  };

  test.each([
    ["back pressure that is not held yet", [["/backpressure", () => ({ status: "deprecated" })]]],
    ["ratios of 0", [["/backpressure", () => ({ subtasks: [{ subtask: 0, ratio: 0, busyRatio: 0, idleRatio: 0 }] })]]],
    [
      "a store that is not refreshed",
      [
        [VERTEX, frozen()],
        ["/subtasks/metrics", frozen()],
      ],
    ],
    ["a list of metrics that is empty", [["/subtasks/metrics", () => []]]],
    ["a job that lists no vertex", [["/jobs/\\w{32}", (job) => ({ ...job, vertices: null })]]],
    ["a job that was cancelled", [["/jobs/\\w{32}", (job) => ({ ...job, state: "CANCELED" })]]],
    ["a part that fails", [["/checkpoints", () => ({ errors: ["Internal server error."] })]]],
  ])("%s is missing, and neither a fault nor health", async (_, edits) => {
    const text = await diagnose("order", ...edits);
    expect(text).toContain(pointsTo("unknown", "unknown"));
    expect(text).toContain("Missing: ");
  });

  test.each([
    ["out_of_memory", "java.lang.OutOfMemoryError: Java heap space"],
    ["external_system", "java.net.ConnectException: Connection refused\n\tat org.postgresql.Driver.connect(D.java:1)"],
    ["code_error", "java.lang.NullPointerException\n\tat com.shop.Deserializer.map(Deserializer.java:7)"],
  ])("a job that runs again after %s has still failed", async (cause, deepest) => {
    const text = await diagnose("order", history([thrown(`java.lang.Exception: Outer\nCaused by: ${deepest}`)]));
    expect(text).toContain(pointsTo("job_failure", cause, "parse"));
  });

  test("one subtask whose load is not known is missing, though the others are idle", async () => {
    const idleOnly = (reply) => ({ ...reply, subtasks: reply.subtasks?.filter(({ busyRatio }) => !(busyRatio > 0.7)) });
    expect(await diagnose("seller", ["/backpressure", idleOnly])).toMatch(/Missing: busy time.* "score-seller"/);
  });

  test.each([-1, 20])("a checkpoint that hangs stands out, though Flink gives it %i ms", async (ms) => {
    const hanging = { id: 999, status: "IN_PROGRESS", trigger_timestamp: start - 540_000, end_to_end_duration: ms };
    const text = await diagnose(
      "order",
      ["/checkpoints", (reply) => ({ ...reply, history: [hanging, ...reply.history] })],
      ["/checkpoints/config", (config) => ({ ...config, timeout: 600_000 })],
    );
    expect(text).toMatch(/Checkpoint 999 is still under way after 9 min.*fault checkpoint_failure/s);
  });

  test("a stall is found although back pressure cannot be read", async () => {
    const text = await diagnose("ad spend", ["/backpressure", () => ({ errors: ["NoSuchElementException"] })]);
    expect(text).toMatch(/cause idle_input.*Missing: busy time/s);
  });

  test("a failure of yesterday raises no alarm", async () => {
    const text = await diagnose("order", history([thrown("java.lang.OutOfMemoryError", start - 86_400_000)]));
    expect(text).toMatch(/^Nothing stands out\..*Earlier failure, not current: OutOfMemoryError/s);
  });

  test("the log has the first failure, once its sequels have filled the history", async () => {
    const text = await diagnose(
      "loyalty",
      history(Array(16).fill(thrown("a.b.NoResourceAvailableException: No slot"))),
    );
    expect(text).toMatch(/DateTimeParseException.*from the JobManager's log.*\n.*bad_record, operator "award-points"/);
  });

  test("the exceeded threshold of failed checkpoints is only a symptom", async () => {
    const text = await diagnose("visitor", history([thrown("Exceeded checkpoint tolerable failure threshold.")]));
    expect(text).toContain(pointsTo("checkpoint_failure", "state_too_large", "build-session"));
  });

  test("a checkpoint's failure in the log is over once another has completed", async () => {
    const { jid } = JSON.parse(original).samples[0].replies["/jobs/overview"].jobs.find(({ name }) =>
      /inventory/.test(name),
    );
    const mended = (log) => `${log}2026-12-25 20:09:00,000 INFO Completed checkpoint 27 for job ${jid}\n`;
    const unlisted = (reply) => ({ ...reply, history: [] });
    expect(await diagnose("inventory", ["/checkpoints", unlisted])).toContain("cause storage");
    expect(await diagnose("inventory", ["/checkpoints", unlisted], ["/log", mended])).toContain("cause none");
  });

  test("a busy operator that takes no record is blocked", async () => {
    const stop = ({ subtasks }) => {
      for (const { metrics } of subtasks) metrics["read-records"] = 7;
    };
    expect(await diagnose("clickstream", [VERTEX, stop])).toContain(
      pointsTo("stalled_stream", "blocked_sink", "classify-page"),
    );
  });

  test("records that all come late are dropped", async () => {
    const late = (metrics) => {
      const sum = metrics.find(({ id }) => id === "sum-per-shop.numRecordsIn")?.sum;
      return metrics.map((each) => (each.id === "sum-per-shop.numLateRecordsDropped" ? { ...each, sum } : each));
    };
    const text = await diagnose("order", ["/subtasks/metrics", late]);
    expect(text).toContain(pointsTo("stalled_stream", "records_dropped", "sum-per-shop"));
  });

  test("much time in GC stands out", async () => {
    const gc = (metrics) =>
      metrics.map((each) => (each.id.endsWith("All.TimeMsPerSecond") ? { ...each, value: "600" } : each));
    expect(await diagnose("order", ["/taskmanagers/.*/metrics", gc])).toMatch(/time in GC 60%.*\n.*out_of_memory/);
  });

  test.each([
    [undefined, 10_000],
    ["30000", 30_000],
    ["1 min", 60_000],
    ["1 s", 5000],
  ])("with a fetcher interval of %s, the samples are %i ms apart, and are taken once", async (value, ms) => {
    const settings = value ? [{ key: "metrics.fetcher.update-interval", value }] : [];
    const { connection, clock } = await replay(altered(["/jobmanager/config", () => settings]));
    const waits = [];
    const sleep = (wait) => clock.sleep(waits.push(wait), signal);
    const job = await findJob([new Cluster(connection, { ...clock, sleep }, signal)], "seller");
    const kept = new Map();
    await new Examination(job, kept).diagnose();
    expect(await new Examination(job, kept).inspect("load")).toMatch(/Skew.*were measured/s);
    expect(waits).toEqual([1500, ms, 1500]);
  });
});

test("the tools' schemas leave room in a small window", () => {
  expect(estimateTokens(JSON.stringify(tools.map(definitionOf)))).toBeLessThan(600);
});
