// What docker-compose.yml promises. That Compose can read it is checked by .ci/run.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadSettings } from "../../dist/settings/settings.js";
import { serverArguments } from "../../dist/temporal/embedded.js";

const read = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), "utf8");
const { services, configs } = parse(read("docker-compose.yml"), { merge: true });
const all = Object.entries(services).map(([name, service]) => ({ name, ...service }));

/** With the required variables set, and no others. */
const settings = loadSettings(
  {
    ...Object.fromEntries(
      Object.entries(services.worker.environment).map(([name, value]) => [
        name,
        String(value).replace(/\$\{\w+:([-?])([^}]*)\}/g, (_, kind, usual) =>
          kind === "?" ? "0123456789abcdef" : usual,
        ),
      ]),
    ),
    TENAX_HOME: import.meta.dirname,
  },
  "",
);

test.each(all)("$name is pinned, has no default password, and is open only to the loopback", (service) => {
  const { build, image, environment = {}, ports = [], privileged, volumes = [] } = service;
  if (!build) expect(image).toMatch(/:\d+\.\d+(\.\d+)?$/);
  for (const [name, value] of Object.entries(environment))
    if (/PASSWORD|PWD|SECRET|DATABASE_URL/.test(name)) expect(value, name).toMatch(/(^|:)\$\{\w+:\?[^}]*\}($|@)/);
  expect(ports.filter((port) => !port.startsWith("127.0.0.1:"))).toEqual([]);
  expect([privileged, volumes.join().includes("docker.sock")]).toEqual([undefined, false]);
});

test.each(all)("$name has a health check if it stays up, and waits for what it needs", (service) => {
  const { restart, healthcheck, build, depends_on = {} } = service;
  expect(Boolean(healthcheck || build)).toBe(Boolean(restart));
  for (const [other, { condition }] of Object.entries(depends_on))
    expect(condition).toBe(services[other].restart ? "service_healthy" : "service_completed_successfully");
});

test("Tenax takes its variables for a cluster, and a worker answers the image's health check", () => {
  expect(settings).toMatchObject({ notices: [], s3: { bucket: "tenax" }, tracing: undefined });
  expect(read("Dockerfile")).toContain(`127.0.0.1:${settings.workerPort}/healthz`);
});

test("workers share no home, port or name", () => {
  const { volumes, ports, container_name } = services.worker;
  expect([volumes, ports, container_name]).toEqual([["/data"], undefined, undefined]);
});

test("Temporal is tuned as the embedded one is", () => {
  const tuned = Object.entries(parse(configs["temporal-tuning"].content));
  const embedded = serverArguments("", { port: 0, uiPort: 0 }).filter((each) => /^\w+\.\w+=/.test(each));
  expect(tuned.map(([name, [{ value }]]) => `${name}=${JSON.stringify(value)}`)).toEqual(embedded);
});
