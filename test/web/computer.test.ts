import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ask, bash, browse, call, editor, plan, python, terminate, together } from "../support/scripted-model.js";
import { site } from "../support/sites.js";
import { awaitFile, upload } from "../support/tenax.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const paneOf = (page) => page.getByRole("tabpanel", { name: "Computer" });
const titleOf = (page) => paneOf(page).getByRole("heading", { level: 2 }).first();
const outputOf = (page) => paneOf(page).getByRole("region", { name: "Output" });
const watch = (page, tenax, id, more = "") => open(page, tenax, `/tasks/${id}?pane=computer${more}`);
const press = (page, name) => paneOf(page).getByRole("button", { name }).click();

test("the terminal follows a command live, in colour, and then a check", async ({ page, tenax }) => {
  const script = String.raw`printf '\e]0;title\a\e[1;32m✓\e[0m 12 passed \e[34mblue \e[38;5;17mnavy \e[43;37m WARN \e[0m\n'
printf '<img src=x onerror=alert(1)>\nfetch 10%%\rfetch 100%%\n\e[3'; ${awaitFile("a")}
printf '1mfailed\e[0m\n'; ${awaitFile("b")}
seq 9000; ${awaitFile("c")}
echo more; ${awaitFile("d")}; exit 3`;
  const { id } = await tenax.submit(
    { root: [bash("bash test.sh"), terminate("success", "Done.")] },
    { files: [upload("test.sh", script)], check: `echo checking; ${awaitFile("e")}` },
  );
  await watch(page, tenax, id);
  const output = outputOf(page);
  await expect(output).toHaveText("✓ 12 passed blue navy WARN <img src=x onerror=alert(1)> fetch 100%");
  tenax.touch(id, "a");
  await expect(output.getByText("failed")).toHaveCSS("color", "rgb(248, 113, 113)");
  await inspect(page, "computer-terminal");

  tenax.touch(id, "b");
  await expect(output).toContainText(/^Earlier output is not shown.*9000$/s);
  const hidden = () => output.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  expect(await hidden()).toBeLessThan(2);
  await output.evaluate((box) => new Promise((done) => Object.assign(box, { onscrollend: done, scrollTop: 0 })));
  tenax.touch(id, "c");
  await expect(output).toContainText("more");
  expect(await hidden()).toBeGreaterThan(1000);

  tenax.touch(id, "d");
  await expect(output).toHaveText("checking");
  tenax.touch(id, "e");
  await expect(paneOf(page).getByText("Exit code 3")).toBeVisible();
  await expect(titleOf(page)).toHaveText("Run bash test.sh");
});

test("an edit shows its exact diff before and after its approval", async ({ page, tenax }) => {
  const source = `export function price(order) {\r\n  const rate = 0.19;\r\n  return order.net * (1 + rate);\r\n}\r\n`;
  const new_str = `const rate = rateOf(order.country); // \u202e${"long".repeat(40)}`;
  const { id, requests } = await tenax.submit(
    {
      root: [
        editor("view", "src/价格.js"),
        editor("str_replace", "src/价格.js", { old_str: "const rate = 0.19;", new_str }),
        editor("str_replace", "src/价格.js", { old_str: "absent", new_str: "" }),
        "Done.",
      ],
    },
    { approvals: "ask", files: [upload("src/价格.js", source)] },
  );
  const asked = await tenax.pending(id);
  await watch(page, tenax, id);
  const pane = paneOf(page);
  await expect(pane).toContainText(/has not been done yet.*src\/价格.js\+1−1.*0\.19;3?2\+ .*U\+202E(long){40}3/);
  await inspect(page, "computer-approval");

  await tenax.client.resolve(id, asked.id, { approve: true });
  const [failing] = (await tenax.until(id, ({ pending }) => pending[0] && pending[0].id !== asked.id)).pending;
  expect(failing.diff).toBeUndefined();
  await tenax.client.resolve(id, failing.id, { approve: true });
  await expect(pane.getByRole("alert")).toContainText("old_str is not in the file");
  await inspect(page, "computer-error");
  const results = (await tenax.events(id)).filter(({ type }) => type === "tool_result");
  expect(results[1].data).toMatchObject({ id: asked.callId, diff: asked.diff });
  expect(requests.map(({ text }) => text).join()).not.toContain("@@");

  await press(page, "Previous action");
  await expect(pane).toContainText(/Completed.*U\+202E/);
  await press(page, "Previous action");
  await expect(pane).toContainText("2  const rate = 0.19;");
  await inspect(page, "computer-file");
});

test("searches, pages, the browser, tables and charts each have their view", async ({ page, own }) => {
  const web = await site(({ url }, response) => {
    if (!url.startsWith("/search"))
      return `<title>Beijing this week</title><body style="font:20px sans-serif;padding:40px"><h1>Beijing this week</h1><p>Cold and <b>dry</b>, with a north wind. <a href="/more">Ten days</a><ul><li>Monday: 3 °C<li>Tuesday: 5 °C</ul>`;
    const content = "Sunny and cold all week, with highs from 3 to 6 °C and a strong north wind on Wednesday.";
    const results = [
      { title: "Beijing: 7-day forecast", url: "https://weather.test/beijing", content },
      { title: "北京一周天气预报", url: "https://tianqi.test/bj", content: "本周以晴为主，气温较低。" },
    ];
    response.end(JSON.stringify({ results }));
  });
  try {
    Object.assign(own.env, { SEARXNG_URL: web.url });
    writeFileSync(join(own.home, "tenax.toml"), '[network]\nmay_allow = ["127.0.0.1"]\n');
    await own.start();
    const root = [
      call("web_search", { query: "Beijing weather this week" }),
      call("web_fetch", { url: web.url }),
      browse("open", { url: web.url }),
      call("sql", { query: "SELECT day, high, sky FROM week" }),
      call("chart", { file: "week.csv", x: "day", y: ["high"], title: "Highs" }),
      editor("view", "highs.png"),
      python("highs = [3, 5, 4]\nprint(sum(highs) / len(highs))"),
      call("compare", { expression: "20MB > 10MiB" }),
      "Done.",
    ];
    const files = [upload("week.csv", "day,high,sky\nMon,3,sun | wind\nTue,5,\nWed,4,cloud\n")];
    const { id } = await own.run({ root }, { files, network: { allow: [web.host] } });
    await watch(page, own, id);
    const pane = paneOf(page);
    const isLoaded = (name) => expect(pane.getByRole("img", { name })).not.toHaveJSProperty("naturalWidth", 0);
    const next = async (name) => {
      await inspect(page, `computer-${name}`);
      await press(page, "Next action");
    };
    await pane.getByRole("slider").press("Home");
    await expect(pane.getByRole("link", { name: "北京一周天气预报" })).toHaveAttribute("rel", "noreferrer");
    await next("search");
    await expect(pane.getByRole("listitem")).toHaveText(["Monday: 3 °C", "Tuesday: 5 °C"]);
    await next("page");
    await isLoaded("Screenshot of Beijing this week");
    await press(page, "Show the page's text");
    await expect(pane).toContainText("Tuesday: 5 °C");
    await next("browser");
    await expect(pane.getByRole("row").nth(1).getByRole("cell")).toHaveText(["Mon", "3", "sun | wind"]);
    await next("sql");
    await isLoaded("Highs");
    await next("chart");
    await isLoaded("highs.png");
    await press(page, "Next action");
    await expect(outputOf(page)).toHaveText("4.0");
    await next("python");
    await expect(pane).toContainText(/Arguments.*expression.*Result.*20MB > 10MiB: /);
    await inspect(page, "computer-plain");
  } finally {
    await web.stop();
  }
});

test("the last action is found behind a page of calls that are only talk", async ({ page, tenax }) => {
  const refused = Array.from({ length: 30 }, () => call("ask_human", {}));
  const { id } = await tenax.run({ root: [bash("echo early"), together(...refused), "Done."] });
  // Their notices fill the conversation, which would otherwise load the earlier page itself.
  for (let file = 0; file < 45; file++) await tenax.client.writeFile(id, `${file}.txt`, "");
  await watch(page, tenax, id);
  await expect(outputOf(page)).toHaveText("early");
});

test("it keeps to one of two parallel steps, and stays on a chosen call that is pages back", async ({
  page,
  tenax,
}) => {
  const sums = Array.from({ length: 60 }, (_, at) => call("compare", { expression: `${at} + 1` }));
  const { id } = await tenax.submit({
    root: [together(...sums), plan({ title: "Build", needs: [] }, { title: "Lint", needs: [] }), "Done."],
    1: [bash(`echo building; ${awaitFile("built")}`), "Built."],
    2: [ask("Lint now?"), bash(`echo > linting; ${awaitFile("linted")}`), "Linted."],
  });
  const question = await tenax.pending(id);
  await watch(page, tenax, id);
  await expect(outputOf(page)).toHaveText("building");
  await tenax.client.resolve(id, question.id, { answer: "Yes." });
  await tenax.written(id, "linting");
  await expect(paneOf(page)).toContainText(/Build.*building/);
  tenax.touch(id, "built");
  await expect(titleOf(page)).toContainText("linting");

  const [first] = await tenax.client.history(id, { after: 0, type: "tool_call", limit: 1 });
  await watch(page, tenax, id, `&call=${first.event.data.id}`);
  await expect(titleOf(page)).toHaveText("Calculate 0 + 1");
  await paneOf(page).getByRole("slider").dragTo(paneOf(page).getByText("/ 62"));
  await expect(page).not.toHaveURL(new RegExp(first.event.data.id));
  await press(page, "Jump to live");
  await expect(titleOf(page)).toContainText("linting");
  tenax.touch(id, "linted");
  await watch(page, tenax, id, "&call=none");
  await expect(paneOf(page)).toContainText("This task has no such action");
});
