import { expect, test } from "vitest";
import { taskIdIn } from "../../dist/core/protocol.js";
import { readTracing } from "../../dist/settings/tracing.js";
import { newTaskId } from "../../dist/tasks/create.js";

const read = (env) => readTracing((name) => env[name.replace(/^OTEL_(EXPORTER_OTLP_)?/, "")]);
const ENDPOINT = "http://collector.test:4318/";

test.each([
  [{}, undefined],
  [{ ENDPOINT }, `${ENDPOINT}v1/traces`],
  [{ ENDPOINT, TRACES_ENDPOINT: "https://other.test/in" }, "https://other.test/in"],
  [{ TRACES_EXPORTER: "console, OTLP" }, "http://localhost:4318/v1/traces"],
  [{ ENDPOINT, PROTOCOL: "grpc", TRACES_PROTOCOL: "http/protobuf" }, `${ENDPOINT}v1/traces`],
  [{ ENDPOINT, TRACES_EXPORTER: "none" }, undefined],
  [{ ENDPOINT, SDK_DISABLED: "TRUE" }, undefined],
])("with %j, traces go to %s", (env, url) => {
  expect(read(env)).toEqual({ settings: url && { url, withContent: false }, notices: [], secrets: [] });
});

test.each([
  [{ ENDPOINT: "collector.test:4318" }, "OTEL_EXPORTER_OTLP_ENDPOINT must be a web address"],
  [{ ENDPOINT, PROTOCOL: "grpc" }, "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf"],
  [{ TRACES_EXPORTER: "zipkin" }, "OTEL_TRACES_EXPORTER must be otlp"],
])("%j draws a notice, and Tenax still starts", (env, notice) => {
  expect(read(env)).toEqual({ notices: [expect.stringContaining(notice)], secrets: [] });
});

test("the keys among the headers are secrets", () => {
  const HEADERS = "Authorization=Bearer%20first==,project=production, x-api-key=second";
  expect(read({ HEADERS }).secrets).toEqual(["first==", "second"]);
});

test("a log line of Temporal's is tied to its task", () => {
  const id = newTaskId();
  expect([id, `${id}.r1s2`, `webhook-${id}-7`, `grading-${id}-1`].map(taskIdIn)).toEqual([id, id, id, undefined]);
});
