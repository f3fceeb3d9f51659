// Whether the web page opens a task of 10,000 events as soon as one of 100, and keeps up with the display as it scrolls.
import { chromium } from "@playwright/test";
import { LAUNCH } from "../test/support/chromium.js";
import { editor, together } from "../test/support/scripted-model.js";
import { upload } from "../test/support/tenax.js";
import { median } from "./measure.js";

const CALLS_A_TURN = 4;
const EVENTS_A_TURN = 1 + 2 * CALLS_A_TURN;
const LINES = 500;
const ROUNDS = 9;
/** A hard flick of a wheel or a finger: 6,000 pixels a second. */
const PIXELS_A_FRAME = 100;
const FRAME_MS = 1000 / 60;
const LAST_WORDS = "That was the last line.";

const remark = (turn) =>
  turn % 10 === 0
    ? `Part **${turn}** so far:\n\n| Region | Late |\n|---|--:|\n| North | ${turn} |\n| South | 3 |\n\n\`\`\`python\nprint(late[${turn}])\n\`\`\``
    : `Part **${turn}** lists several late parcels in \`orders.txt\`, and one missing invoice. I will read on.`;

async function runTask(tenax, events) {
  const turns = Math.ceil(events / EVENTS_A_TURN);
  let turn = 0;
  const view = (_, call) =>
    editor("view", "orders.txt", { view_range: Array(2).fill(((turn * CALLS_A_TURN + call) % LINES) + 1) });
  const root = () => {
    requests.length = 0;
    return turn++ < turns
      ? { ...together(...Array.from({ length: CALLS_A_TURN }, view)), text: remark(turn) }
      : LAST_WORDS;
  };
  const files = [
    upload("orders.txt", Array.from({ length: LINES }, (_, line) => `order ${line} `.repeat(20)).join("\n")),
  ];
  const { id, requests } = await tenax.submit({ root }, { files, budget: { turns: turns + 1 } });
  const stored = (await tenax.events(id)).length;
  if (stored < events) throw new Error(`The task ended after ${stored} events: ${(await tenax.client.get(id)).reason}`);
  return `${tenax.url}/tasks/${id}`;
}

const msToLoad = (page, url) => page.goto(url, { waitUntil: "commit" }).then(() => whenShown(page));

/** Without the loading of the app itself, which is the same for every task and would hide a difference. */
async function msToOpen(page, url) {
  await page.getByRole("link", { name: "Schedules" }).click();
  await page.getByText("No schedules yet").waitFor();
  const clickedAt = await page.locator(`a[href="${new URL(url).pathname}"]`).evaluate((link) => {
    const now = performance.now();
    link.click();
    return now;
  });
  return (await whenShown(page)) - clickedAt;
}

/** The time of the first frame that has the last message in view, since the page began to load. */
async function whenShown(page) {
  const shownAt = await page.waitForFunction((words) => {
    const last = [...document.querySelectorAll("p")].find(({ textContent }) => textContent === words);
    return (
      last?.checkVisibility({ visibilityProperty: true }) &&
      last.getBoundingClientRect().bottom < innerHeight &&
      performance.now()
    );
  }, LAST_WORDS);
  return shownAt.jsonValue();
}

/** Scrolls back to the first event, and gives the time of each frame and the most elements that the page had. */
const scrollToStart = (page) =>
  page.evaluate(async (pixels) => {
    const list = document.querySelector("[data-virtuoso-scroller]");
    const frames = [];
    let elements = 0;
    for (
      let before = await new Promise(requestAnimationFrame);
      list.scrollTop > 0 || !list.textContent.includes("[script");
    ) {
      list.scrollBy(0, -pixels);
      const now = await new Promise(requestAnimationFrame);
      frames.push(now - before);
      before = now;
      if (frames.length % 100 === 0) elements = Math.max(elements, document.querySelectorAll("*").length);
    }
    return { frames, elements };
  }, PIXELS_A_FRAME);

export async function page(tenax) {
  await tenax.start();
  const [short, long] = [await runTask(tenax, 100), await runTask(tenax, 10_000)];
  const browser = await chromium.launch(LAUNCH);
  try {
    const tab = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await tab.goto(tenax.link);
    const openings = [];
    for (const [how, measure] of Object.entries({ "from a link": msToLoad, "by a click": msToOpen })) {
      const rounds = [];
      for (let round = 0; round <= ROUNDS; round++) rounds.push([await measure(tab, short), await measure(tab, long)]);
      const [shortMs, longMs] = [0, 1].map((which) => median(rounds.slice(1).map((round) => round[which])));
      openings.push(
        { name: `Opening 100 events ${how}`, value: shortMs, unit: "ms" },
        { name: `Opening 10,000 events ${how}`, value: longMs, unit: "ms" },
        { name: "Their ratio", value: longMs / shortMs, unit: "x", atMost: 1.2 },
      );
    }
    const { frames, elements } = await scrollToStart(tab);
    const sorted = frames.toSorted((a, b) => a - b);
    const tenth = Math.floor(frames.length / 10);
    const mean = (some) => some.reduce((sum, ms) => sum + ms) / some.length;
    return [
      ...openings,
      {
        name: "Scrolling: the mean frame against the display's",
        value: mean(frames) / FRAME_MS,
        unit: "x",
        atMost: 1.2,
      },
      {
        name: "The 99th percentile against the display's",
        value: sorted[Math.floor(frames.length * 0.99)] / FRAME_MS,
        unit: "x",
      },
      {
        name: "The last tenth of the frames against the first",
        value: mean(frames.slice(-tenth)) / mean(frames.slice(0, tenth)),
        unit: "x",
        atMost: 1.2,
      },
      { name: "The most elements in the page", value: elements, unit: "" },
    ];
  } finally {
    await browser.close();
  }
}
