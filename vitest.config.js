import { defineConfig } from "vitest/config";
import web from "./web/vite.config.ts";

const project = (name, options) => ({ test: { name, include: [`test/${name}/**/*.test.ts`], ...options } });
// These limits only end a test that hangs. No test is timed.
const withServers = { testTimeout: 120_000, hookTimeout: 120_000, globalSetup: "test/support/global-setup.js" };
const slow = { ...withServers, testTimeout: 300_000, hookTimeout: 1_200_000, maxConcurrency: 3 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      project("unit", { testTimeout: 60_000, alias: web.resolve.alias }),
      project("e2e", { ...withServers, maxConcurrency: 4 }),
      project("integration", slow),
      project("docker", {
        ...slow,
        include: ["test/e2e/commands.test.ts", "test/integration/computer/*.test.ts"],
        globalSetup: [withServers.globalSetup, "test/support/docker-setup.js"],
        // Where no engine can run, these files have no tests. CI fails before that.
        passWithNoTests: true,
      }),
      project("install", { ...withServers, testTimeout: 900_000 }),
    ],
  },
});
