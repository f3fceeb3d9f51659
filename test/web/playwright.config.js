import { defineConfig } from "@playwright/test";

export default defineConfig({
  testMatch: "*.test.ts",
  globalSetup: "./support/global-setup.js",
  outputDir: "../../test-results",
  reporter: "list",
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // These limits only end a test that hangs. No test is timed.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  // Playwright would put the product's own files through Babel.
  build: { external: ["**/dist/**"] },
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    timezoneId: "UTC",
    reducedMotion: "reduce",
    actionTimeout: 60_000,
  },
});
