// Real Chromium on the real product, with the model scripted.
import { test as base, expect } from "@playwright/test";
import { LAUNCH } from "../../support/chromium.js";
import { hasChromium } from "../../support/programs.js";
import { ScriptedModel } from "../../support/scripted-model.js";
import { Tenax } from "../../support/tenax.js";

export { expect };

async function withTenax(use) {
  const tenax = new Tenax(await ScriptedModel.start());
  await use(tenax);
  await tenax.dispose();
  await tenax.model.stop();
}

export const test = base.extend({
  launchOptions: [LAUNCH, { scope: "worker" }],
  needsChromium: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    ({}, use, info) => (hasChromium() ? use() : info.skip()),
    { auto: true },
  ],
  /** One running Tenax for many tests, which therefore sees other tests' tasks. */
  // biome-ignore lint/correctness/noEmptyPattern: as above
  tenax: [({}, use) => withTenax(async (tenax) => use(await tenax.start())), { scope: "worker", timeout: 120_000 }],
  /** A Tenax of the test's own. It is not started. */
  // biome-ignore lint/correctness/noEmptyPattern: as above
  own: ({}, use) => withTenax(use),
  /** Every test fails on an error in the page, or on a request to any other server than the page's own. */
  page: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("response", (response) => {
      const isOutside = /^http/.test(page.url()) && new URL(response.url()).origin !== new URL(page.url()).origin;
      if (isOutside && !response.request().isNavigationRequest()) faults.push(`It fetched ${response.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const chat = (page) => page.getByRole("region", { name: "Chat" });
export const messageBox = (page) => page.getByRole("textbox", { name: "Message" });

/** Signs in by the link that the server printed, and goes to a screen. */
export async function open(page, tenax, path = "/") {
  await page.request.get(tenax.link);
  await page.goto(tenax.url + path);
}
