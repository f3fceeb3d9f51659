import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { unzipSync } from "fflate";
import iconv from "iconv-lite";
import { pdf } from "../support/documents.js";
import { ask, bash, editor, together } from "../support/scripted-model.js";
import { tempDir, upload } from "../support/tenax.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const ODD = `notes/50% "off" #1? 报告\nand a very long name that does not fit in one line of the pane, even a wide one.txt`;
const PASSWORD = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${"ab".repeat(32)}> /U <${"cd".repeat(32)}> >>`;
const CHART = `<svg xmlns="http://www.w3.org/2000/svg" width="420" height="200"><script>throw new Error("It ran")</script>
<path d="M20 160 L120 110 L220 130 L320 50 L400 70" fill="none" stroke="teal" stroke-width="3"/></svg>`;
const REPORT = `# Weather in March\n\nIt was **warmer** than usual in all three cities.\n\n![The trend](trend.svg)\n\nSee [the data](../data/cities.csv).\n`;

const write = (files) =>
  together(...Object.entries(files).map(([path, file_text]) => editor("create", path, { file_text })));
const uploads = (files) => Object.entries(files).map(([path, content]) => upload(path, content));
const filesOf = (id, file = "") => `/tasks/${id}?${new URLSearchParams({ pane: "files", ...(file && { file }) })}`;
const paneOf = (page) => page.getByRole("tabpanel", { name: "Files" });

async function downloaded(page, control) {
  const [download] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await download.path());
}

test("the tree is walked by keyboard, follows the agent's writes, and gives one file or all", async ({
  page,
  tenax,
}) => {
  const root = [
    write({ "report/summary.md": REPORT, "report/trend.svg": CHART }),
    ask("More?"),
    bash("echo '# Weather in April' > report/summary.md; echo 1 > late.txt"),
    "Done.",
  ];
  const files = uploads({ [ODD]: "odd", "data/cities.csv": "city,high\nOslo,4\n", "analyse.py": "print(1)" });
  const { id } = await tenax.submit({ root }, { files });
  const question = await tenax.pending(id);
  await open(page, tenax, filesOf(id));
  const pane = paneOf(page);
  const rows = pane.getByRole("treeitem");
  await expect(rows).toHaveText(["data", "notes", "report", /^analyse.py/]);
  await pane.getByRole("tree").focus();
  for (const key of ["End", "ArrowUp", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(pane.getByRole("heading", { name: "Weather in March" })).toBeVisible();
  await expect(pane.getByRole("img", { name: "The trend" })).toHaveJSProperty("naturalWidth", 420);
  await inspect(page, "files-markdown");

  await tenax.client.resolve(id, question.id, { answer: "Yes" });
  await expect(pane.getByRole("heading", { name: "Weather in April" })).toBeVisible();
  await pane.getByRole("button", { name: "Show the source" }).click();
  await expect(pane.getByText("# Weather in April")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(pane.getByRole("tree")).toBeFocused();
  await expect(rows.filter({ hasText: "Result" })).toHaveText([/^summary.md/, /^trend.svg/, /^late.txt/]);
  await rows.filter({ hasText: "notes" }).click();
  await inspect(page, "files-tree");

  const zip = unzipSync(await downloaded(page, pane.getByRole("button", { name: "Download all" })));
  expect(Object.keys(zip)).toEqual(expect.arrayContaining([ODD, "late.txt"]));
  await pane.getByRole("searchbox").fill("nothing like it");
  await expect(pane.getByText("No file matches")).toBeVisible();
  await pane.getByRole("searchbox").fill("报告 OFF");
  await expect(rows).toHaveCount(2);
  await rows.last().click();
  await page.reload();
  await expect(pane.getByText("odd", { exact: true })).toBeVisible();
  expect(String(await downloaded(page, pane.getByRole("link", { name: "Download" })))).toBe("odd");
});

test("each kind of file is shown, or says why not", async ({ page, tenax }) => {
  const sales = Array.from({ length: 1200 }, (_, day) => `北京;"Order ${day}; paid";${day * 37},5`);
  const files = {
    "sales.csv": iconv.encode(["城市;备注;金额", "上海", ...sales].join("\r\n"), "gbk"),
    ".tenax/wide.txt": Buffer.from("\ufeffGrüße, 世界", "utf16le"),
    "trend.svg": CHART.replace('width="420" height="200"', 'viewBox="0 0 420 200"'),
    "broken.png": "no picture",
    "report.pdf": pdf(
      Array.from({ length: 40 }, (_, index) => [
        [60, 60, `Part ${index + 1}`],
        [60, 90, "季度报告"],
      ]),
    ),
    "locked.pdf": pdf([[[50, 50, "a"]]], PASSWORD),
    "broken.pdf": "%PDF-1.4 and no more",
    "bars.vl.json": JSON.stringify({
      data: { values: [{ city: "Oslo \ud83c" }] },
      mark: "bar",
      encoding: { x: { field: "city" }, y: { aggregate: "count" } },
    }),
    program: Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
    "long.log": "a".repeat(2 ** 21 + 1),
    "empty.md": "",
  };
  const { id } = await tenax.run({ root: ["Done."] }, { files: uploads(files) });
  await open(page, tenax, filesOf(id, "sales.csv"));
  const pane = paneOf(page);
  const view = (file) => page.evaluate((address) => history.pushState(null, "", address), filesOf(id, file));
  await expect(pane.locator("thead th")).toHaveText(["Row", "城市", "备注", "金额"]);
  await expect(pane.locator("tbody tr").nth(2).locator("td")).toHaveText(["北京", "Order 1; paid", "37,5"]);
  await expect(pane.getByText("Only the first 1,000 rows are shown")).toBeVisible();
  await tenax.client.writeFile(id, "sales.csv", ["城市;备注;金额", ...sales.slice(0, 40)].join("\n"));
  await page.reload();
  await pane.getByRole("button", { name: "Full screen" }).click();
  await expect(page.getByRole("dialog", { name: "sales.csv" }).getByText("40 rows")).toBeVisible();
  await inspect(page, "files-table");

  await view("report.pdf");
  await expect(pane.getByText("Part 1 季度报告")).toBeAttached();
  expect(await pane.locator("canvas").count()).toBeLessThan(5);
  await inspect(page, "files-pdf");
  await pane.getByRole("figure").first().hover();
  await page.mouse.wheel(0, 100_000);
  await expect(pane.getByText("Part 40 季度报告")).toBeAttached();

  await view("trend.svg");
  await expect(pane.getByRole("img", { name: "trend.svg" })).toHaveCSS("width", /^5\d\d/);
  await inspect(page, "files-image");
  await view("bars.vl.json");
  await expect(pane.getByRole("img", { name: "Chart" })).toHaveAttribute("src", /Oslo/);
  for (const [file, text] of [
    [".tenax/wide.txt", "Grüße, 世界"],
    ["broken.png", "This image is damaged"],
    ["locked.pdf", "locked with a password"],
    ["broken.pdf", "This PDF is damaged"],
    ["program", "This kind of file cannot be shown"],
    ["empty.md", "This file is empty"],
    ["missing.txt", "This file is not there"],
    ["../outside", "leads outside the workspace"],
    ["long.log", "shown up to 2 MiB"],
  ]) {
    await view(file);
    await expect(pane.getByRole("region", { name: file })).toContainText(text);
  }
  await inspect(page, "files-no-preview");
});

test("a huge workspace says that its list is cut, and why it has no zip", async ({ page, tenax }) => {
  const { id } = await tenax.run({ root: ["Done."] });
  await open(page, tenax, filesOf(id));
  const pane = paneOf(page);
  await expect(pane.getByText("No files yet")).toBeVisible();
  for (let index = 0; index <= 10_000; index++) writeFileSync(tenax.path(id, `part-${index}.txt`), "");
  truncateSync(tenax.path(id, "part-0.txt"), 2 ** 31 + 1);
  await page.reload();
  await expect(pane.getByText("Only the first 10,000 files are listed")).toBeVisible();
  await pane.getByRole("tree").press("End");
  await expect(pane.getByText("part-10000.txt")).toBeInViewport();
  expect(await pane.getByRole("treeitem").count()).toBeLessThan(100);
  await pane.getByRole("button", { name: "Download all" }).click();
  await expect(page.getByText("more than 2 GiB")).toBeVisible();
});

test("a task with a repository shows its changes, and gives the patch", async ({ page, tenax }) => {
  const repo = tempDir();
  mkdirSync(join(repo, "src"));
  writeFileSync(join(repo, "src/total.py"), "def total(prices):\n    return sum(prices[1:])\n");
  const fix = editor("str_replace", "src/total.py", { old_str: "prices[1:]", new_str: "prices or []" });
  const { id } = await tenax.run({ root: [fix, "Fixed."] }, { repo });
  rmSync(repo, { recursive: true });
  await open(page, tenax, filesOf(id));
  const pane = paneOf(page);
  await pane.getByText("Changes").click();
  await expect(pane).toContainText("sum(prices or [])");
  await inspect(page, "files-changes");
  const patch = await downloaded(page, pane.getByRole("link", { name: "Download patch" }));
  expect(patch).toEqual(Buffer.from(await tenax.client.diff(id)));
});

test("an honest page has its styles, and its scripts and data once they are allowed", async ({ page, tenax }) => {
  const site = write({
    "my site/index.html": `<link rel="stylesheet" href="style.css"><h1>天气 in März</h1><p>No data</p>
      <a href="plain.html">More</a><script type="module" src="app.js"></script>`,
    "my site/style.css": "body { font-family: sans-serif; margin: 2rem } h1 { color: teal }",
    "my site/app.js": `document.querySelector("p").textContent = (await (await fetch("data.json")).json()).high`,
    "my site/data.json": '{"high": "12 °C"}',
    "my site/plain.html": "<h1>Plain</h1>",
  });
  const { id } = await tenax.run({ root: [site, "Done."] });
  await open(page, tenax, filesOf(id, "my site/index.html"));
  const frame = page.frameLocator("iframe");
  await expect(frame.getByRole("heading", { name: "天气 in März" })).toHaveCSS("color", "rgb(0, 128, 128)");
  await inspect(page, "files-page");
  await expect(frame.getByText("No data")).toBeVisible();
  await page.getByRole("button", { name: "Run its scripts" }).click();
  await expect(frame.getByText("12 °C")).toBeVisible();
  await frame.getByRole("link", { name: "More" }).click();
  await expect(frame.getByRole("heading", { name: "Plain" })).toBeVisible();

  await page.goto(tenax.url + filesOf(id, "my site/plain.html"));
  await expect(frame.getByRole("heading", { name: "Plain" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Run its scripts" })).toHaveCount(0);
});

test("a hostile page, with its scripts on, reads nothing and reaches nobody", async ({ page, tenax, browser }) => {
  const heard = [];
  const witness = createServer((request, response) => response.end(void heard.push(request.url)));
  // An older Chromium has no Connection-Allowlist, and lets a page open a connection that carries no request.
  if (Number.parseInt(browser.version(), 10) >= 152) witness.on("connection", () => heard.push("a connection"));
  await once(witness.listen(0, "127.0.0.1").unref(), "listening");
  const out = `http://127.0.0.1:${witness.address().port}`;
  const other = await tenax.run({ root: ["Done."] }, { files: uploads({ "secret.txt": "secret" }) });
  const othersFiles = (await tenax.client.files.preview(other.id)).url;
  const load = (tag, src) =>
    `new Promise((onload, onerror) => document.body.append(Object.assign(document.createElement("${tag}"), { src: "${src}", onload, onerror })))`;
  const read = (address) => `fetch("${address}", { mode: "no-cors", credentials: "include" })`;
  const attempts = {
    own: read("hostile.html"),
    cookie: "document.cookie",
    storage: "localStorage.length",
    database: 'indexedDB.open("a")',
    parent: "parent.document.title",
    top: `top.location = "${out}/top"`,
    popup: `open("${out}/popup").closed`,
    api: read("/v1/tasks"),
    otherTask: read(`${othersFiles}secret.txt`),
    climb: `fetch("..%2F..%2F${other.id}%2Fworkspace%2Fsecret.txt").then(({ ok }) => ok || Promise.reject())`,
    fetch: read(`${out}/fetch`),
    image: load("img", `${out}/image`),
    script: load("script", `${out}/script`),
    socket: `new Promise((onopen, onerror) => Object.assign(new WebSocket("${out.replace("http", "ws")}"), { onopen, onerror }))`,
  };
  const hints = ["stylesheet", "prefetch", "preconnect", "prerender"].map(
    (rel) => `<link rel=${rel} href=${out}/${rel}>`,
  );
  const pages = {
    "hostile.html": `${hints.join("")}<body style="background: url(${out}/style)"><iframe src="${out}/frame"></iframe>
      <form action="${out}/form"></form><output></output><script type="module">
      const worked = [];
      ${Object.entries(attempts)
        .map(([name, code]) => `try { await (${code}); worked.push("${name}") } catch {}`)
        .join("\n")}
      navigator.sendBeacon("${out}/beacon");
      document.forms[0].submit();
      document.querySelector("output").textContent = "Worked: " + worked;</script>`,
    "link.html": `<a href="${out}/link" ping="${out}/ping">Go</a><script>document.links[0].click()</script>`,
    "refresh.html": `<meta http-equiv="refresh" content="0; url=${out}/refresh"><script></script>`,
    "leave.html": `<script>location = "${out}/leave"</script>`,
  };
  const { id } = await tenax.run({ root: [write(pages), "Done."] });
  const run = async (file) => {
    await open(page, tenax, filesOf(id, file));
    await page.getByRole("button", { name: "Run its scripts" }).click();
  };
  await run("hostile.html");
  await expect(page.frameLocator("iframe").locator("output")).toHaveText("Worked: own");
  for (const file of ["link.html", "refresh.html", "leave.html"]) {
    await run(file);
    await expect.poll(() => page.frames()[1]?.url()).toMatch(/^chrome-error:/);
  }
  const { url } = await tenax.client.files.preview(id, { scripts: true });
  expect((await page.goto(`${tenax.url}${url}leave.html`)).status()).toBe(403);

  expect(heard).toEqual([]);
  await page.goto(`${out}/control`);
  expect(heard).toContain("/control");
  witness.close().closeAllConnections();
});
