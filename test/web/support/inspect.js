// What every screen must hold to, in each theme, language and width.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import axe from "axe-core";

const SIZES = { desktop: { width: 1440, height: 900 }, phone: { width: 390, height: 844 } };
/** A folder. With it, all eight looks of a screen are checked and photographed. */
const { SCREENSHOTS } = process.env;
/** Without it, these two: between them they have every size, theme and language. */
const OPPOSITES = ["desktop light en", "phone dark zh"];
const LOOKS = Object.keys(SIZES)
  .flatMap((size) => ["light", "dark"].flatMap((theme) => ["en", "zh"].map((language) => [size, theme, language])))
  .filter((look) => SCREENSHOTS || OPPOSITES.includes(look.join(" ")));

/** Checks the page as it stands, with its dialogs and what was typed. It is left wide, light and in English. */
export async function inspect(page, name) {
  for (const look of LOOKS) {
    await takeOn(page, look);
    const what = [name, ...look].join("-");
    if (SCREENSHOTS) {
      mkdirSync(SCREENSHOTS, { recursive: true });
      await page.screenshot({ path: join(SCREENSHOTS, `${what}.png`), caret: "hide" });
    }
    expect.soft(await seriousFindings(page), `axe on ${what}`).toEqual([]);
    const spill = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect.soft(spill, `pixels past the edge on ${what}`).toBeLessThanOrEqual(0);
  }
  await takeOn(page, ["desktop", "light", "en"]);
}

async function takeOn(page, [size, theme, language]) {
  await page.setViewportSize(SIZES[size]);
  await page.emulateMedia({ colorScheme: theme });
  // As when another tab changes the language.
  await page.evaluate((chosen) => {
    localStorage.setItem("tenax.language", JSON.stringify(chosen));
    dispatchEvent(new StorageEvent("storage", { key: "tenax.language" }));
  }, language);
  await expect(page.locator(`html[lang^=${language}][data-mantine-color-scheme=${theme}]`)).toBeAttached();
  await expect(page.getByRole("status", { name: /^(Loading|加载中)…$/ })).toHaveCount(0);
  await page.evaluate(async () => {
    await document.fonts.ready;
    // A chart is drawn again for its new size and theme.
    for (let calm = 0; calm < 8; calm = document.querySelector("[aria-busy=true]") ? 0 : calm + 1)
      await new Promise(requestAnimationFrame);
    const ending = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
    await Promise.allSettled(ending.map(({ finished }) => finished));
  });
}

async function seriousFindings(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  // What is inside a frame is the agent's work.
  const { violations } = await page.evaluate(() => window.axe.run({ iframes: false, resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)}\n${failureSummary}`),
    );
}
