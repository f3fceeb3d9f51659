// The whole job, from the prompt box to the chart. The model is scripted, but takes every figure from what it is shown.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { browse, call, editor, terminate } from "../support/scripted-model.js";
import { gate } from "../support/wait.js";
import { hit, rowsIn, WEEK, weatherSites } from "../support/weather.js";
import { chat, expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const PLAN = call("planning", {
  title: "This week's weather in Beijing",
  rationale: "The forecast must be found before it can be drawn.",
  steps: [
    { title: "Find the seven-day forecast", check: "test -s weather.csv" },
    { title: "Draw highs and lows as a line chart", check: "test -s weather.png" },
  ],
});
const inEnglish = (rows) => [
  "Day,High,Low",
  ...rows.slice(1).map((row, day) => row.replace(/^[^,]+/, ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][day])),
];

test("this week's weather is asked for, looked up, and drawn in the conversation", async ({ page, own }) => {
  const sites = await weatherSites();
  own.env.SEARXNG_URL = sites.search.url;
  writeFileSync(join(own.home, "tenax.toml"), `[network]\nallow = ["${sites.down.host}", "${sites.up.host}"]`);
  await own.start();
  const looked = gate();
  const prompt = "Look up this week's weather in Beijing and draw it as a line chart.";
  own.model.script(
    {
      root: [
        {
          ...PLAN,
          reasoning: "Two parts: get the numbers, then draw them.",
          text: "I'll find the forecast first, then draw it.",
        },
        ({ last }) => `A cold week. ${/\*\*Sunday.*7 °C/.exec(last)[0]}, and Thursday the coldest at −11 °C.`,
      ],
      1: [
        call("web_search", { query: "北京 一周 天气" }),
        (request) => call("web_fetch", { url: hit(0)(request) }),
        (request) => ({
          ...browse("open", { url: hit(1)(request) }),
          text: "That site is down. The next needs a browser.",
        }),
        browse("wait", { text: "周日" }),
        ({ last }) =>
          looked.opened.then(() =>
            editor("create", "weather.csv", { file_text: `${inEnglish(rowsIn(last)).join("\n")}\n` }),
          ),
        terminate("success", "Seven days are in `weather.csv`."),
      ],
      2: [
        call("chart", { file: "weather.csv", kind: "line", title: "Beijing this week (°C)", name: "weather" }),
        ({ last }) =>
          terminate("success", `**Sunday** is the warmest day at ${/highest (\d+) at Sun/.exec(last)[1]} °C`),
      ],
    },
    prompt,
    prompt,
  );

  await open(page, own);
  await page.getByRole("button", { name: "Chart the weather" }).click();
  await expect(page.getByRole("textbox", { name: "Task" })).toHaveValue(prompt);
  await page.keyboard.press("Enter");

  await expect(chat(page).getByText("That site is down.")).toBeVisible();
  await expect(page.getByRole("tabpanel").locator("img[src*=screenshots]")).not.toHaveJSProperty("naturalWidth", 0);
  await inspect(page, "weather-browsing");
  looked.open();

  await expect(chat(page).getByText("A cold week.")).toContainText("Sunday is the warmest day at 7 °C");
  await expect(chat(page).getByText("Every step was verified")).toBeVisible();
  const chart = chat(page).getByRole("img", { name: "Chart: Beijing this week (°C)" });
  const svg = decodeURIComponent(await chart.getAttribute("src"));
  for (const [, high, low] of WEEK)
    for (const degrees of [high, low]) expect(svg).toContain(`: ${String(degrees).replace("-", "−")};`);
  await chart.hover({ position: { x: (await chart.boundingBox()).width - 40, y: 60 } });
  await expect(page.getByRole("tooltip")).toContainText(/Sun.*7/);
  await page.getByRole("tab", { name: "Plan" }).click();
  await expect(page.getByRole("tabpanel").getByText("Verified by its check")).toHaveCount(2);
  await inspect(page, "weather");

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    chat(page).getByRole("link", { name: "Download weather.png" }).click(),
  ]);
  expect(download.suggestedFilename()).toBe("weather.png");
  await sites.stop();
});
