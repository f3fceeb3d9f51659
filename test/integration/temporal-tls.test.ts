// An outside Temporal behind real TLS. Temporal's development server has none, so a proxy ends it and checks callers.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { works } from "../support/programs.js";
import { bash } from "../support/scripted-model.js";
import { Tenax, tempDir } from "../support/tenax.js";

const KEY = "temporal-key-83c1f07b";
const UNAUTHENTICATED = 16;
const folder = tempDir();
const file = (name) => join(folder, name);

function certify(name, ...more) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
  const args = ["req", "-x509", ...key, "-out", `${name}.pem`, "-subj", `/CN=${name}`, "-days", "2", ...more];
  execFileSync("openssl", args, { cwd: folder, stdio: "ignore" });
}

function forward(stream, headers, upstream) {
  const request = upstream.request({ ...headers, ":scheme": "http" });
  let trailers = {};
  request.on("trailers", (given) => {
    trailers = given;
  });
  request.on("response", (answer) => {
    if (stream.destroyed || stream.closed) return;
    const endStream = "grpc-status" in answer;
    stream.respond(answer, { endStream, waitForTrailers: !endStream });
    if (!endStream) request.pipe(stream).on("wantTrailers", () => stream.sendTrailers(trailers));
  });
  request.on("error", () => stream.destroy());
  stream.on("close", () => request.destroy()).pipe(request);
}

describe.runIf(works("openssl", "version")).concurrent("an outside Temporal", () => {
  const host = sharedTenax();
  const closers = [() => rmSync(folder, { recursive: true })];
  const trusting = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: file("ca.pem"), TEMPORAL_TLS_SERVER_NAME: "temporal.test" };
  const pair = { TEMPORAL_TLS_CLIENT_CERT_PATH: file("client.pem"), TEMPORAL_TLS_CLIENT_KEY_PATH: file("client.key") };
  const addresses = {};

  async function front({ isMutual = false, key = undefined }) {
    const upstream = connect(`http://${host.temporalAddress}`).on("error", () => {});
    const [cert, own, ca] = ["server.pem", "server.key", "ca.pem"].map((name) => readFileSync(file(name)));
    const server = createSecureServer({ cert, key: own, ca, requestCert: isMutual, rejectUnauthorized: isMutual });
    server.on("stream", (stream, headers) => {
      stream.on("error", () => {});
      if (!key || headers.authorization === `Bearer ${key}`) return forward(stream, headers, upstream);
      stream.respond({ "content-type": "application/grpc", "grpc-status": UNAUTHENTICATED }, { endStream: true });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    closers.push(() => server.close() && upstream.destroy());
    return `127.0.0.1:${server.address().port}`;
  }

  function guestOf(kind, env) {
    const guest = new Tenax(host.model, { env: { TEMPORAL_ADDRESS: addresses[kind], ...env } });
    closers.unshift(() => guest.dispose());
    return guest;
  }

  beforeAll(async () => {
    certify("ca");
    const signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"];
    certify("server", ...signed, "-addext", "subjectAltName=DNS:temporal.test");
    certify("client", ...signed);
    addresses.plain = host.temporalAddress;
    addresses.mutual = await front({ isMutual: true });
    addresses.keyed = await front({ key: KEY });
  });

  afterAll(async () => {
    for (const close of closers) await close();
  });

  test.each([
    ["mutual TLS", "mutual", { ...trusting, ...pair }],
    ["TLS and an API key", "keyed", { ...trusting, TEMPORAL_API_KEY: KEY }],
    [
      "variables that are empty",
      "plain",
      { TEMPORAL_API_KEY: "", TEMPORAL_TLS_SERVER_NAME: "", TEMPORAL_NAMESPACE: "" },
    ],
  ])("runs a task with %s", async (_, kind, env) => {
    const guest = await guestOf(kind, env).start();
    expect((await guest.run({ root: [bash("true"), "Done."] })).task.status).toBe("completed");
  });

  test.each([
    ["a wrong key", "keyed", { ...trusting, TEMPORAL_API_KEY: "wrong-key-0000" }, /UNAUTH.*Set TEMPORAL_API_KEY/],
    [
      "an unknown authority",
      "keyed",
      { TEMPORAL_TLS_SERVER_NAME: "temporal.test" },
      /Set TEMPORAL_TLS_SERVER_CA_CERT_PATH/,
    ],
    ["another name", "keyed", { ...trusting, TEMPORAL_TLS_SERVER_NAME: "other.test" }, /Set TEMPORAL_TLS_SERVER_NAME/],
    ["no TLS", "keyed", {}, /set TEMPORAL_TLS to true/],
    [
      "needless TLS",
      "plain",
      { TEMPORAL_TLS: "true", TEMPORAL_TLS_SERVER_NAME: "temporal.test" },
      /Set TEMPORAL_TLS to false/,
    ],
    ["no certificate", "mutual", trusting, /check TEMPORAL_TLS_CLIENT_CERT_PATH/],
    ["half of a pair", "mutual", { ...pair, TEMPORAL_TLS_CLIENT_KEY_PATH: "" }, /needs both/],
    ["another's key", "mutual", { ...pair, TEMPORAL_TLS_CLIENT_KEY_PATH: file("server.key") }, /its own key/],
    ["a missing file", "mutual", { TEMPORAL_TLS_SERVER_CA_CERT_PATH: file("none.pem") }, /no such file.*none\.pem/],
    ["an unknown namespace", "plain", { TEMPORAL_NAMESPACE: "none" }, /correct TEMPORAL_NAMESPACE/],
  ])("names the fix for %s", async (_, kind, env, fix) => {
    const { code, stderr } = await guestOf(kind, env).cli("worker");
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(fix) });
    expect(stderr.trim().split("\n")).toHaveLength(1);
  });
});
