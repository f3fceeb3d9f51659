import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { computers, envFor, resultsIn, sandboxes } from "../../support/computers.js";
import { sharedTenax, testAlone } from "../../support/fixtures.js";
import { hasChromium } from "../../support/programs.js";
import { bash, browse, editor, onElement, plan } from "../../support/scripted-model.js";
import { companyProxy, secureSite, site } from "../../support/sites.js";
import { processesWith, upload } from "../../support/tenax.js";
import { until } from "../../support/wait.js";

const PASSWORD = "correct-horse-7";
const closed = await site(() => "private");
const PAGES = {
  "/": `<title>Shop</title><p id=note></p><script>note.textContent = "Made by " + "script"</script>
    <form action=/order method=post><label>Name <input name=who></label><select name=size aria-label=Size><option>S<option>L</select>
    <button>Order</button></form><a href=/report>Report</a><button onclick="note.textContent = confirm('Sure?')">Ask</button>
    <input type=file aria-label=Attach onchange="this.files[0].text().then((text) => note.textContent = text)">
    <table><tr><th>Day<th>High<tr><td>周一<td>3</table><img src="${closed.url}/pixel">`,
  "/long": Array.from({ length: 1500 }, (_, line) => `<p>Line number ${line} of the page</p>`).join(""),
  "/login": "<form method=post action=/order><label>Password <input type=password name=pass></label></form>",
  "/pay": "<form method=post action=/hang><button>Pay</button></form>",
};
const answer = ({ url, body }, response) => {
  if (url === "/report")
    return void response.writeHead(200, { "content-disposition": 'attachment; filename="week 1.csv"' }).end("a,b\n");
  if (url === "/away") return void response.writeHead(302, { location: closed.url }).end();
  if (url === "/order") return `Got ${body}`;
  if (url !== "/hang") return PAGES[url] ?? void response.writeHead(404).end("No such page");
};
const [shop, bank, secure] = await Promise.all([site(answer), site(answer), secureSite(answer)]);
const outside = await companyProxy();
afterAll(() => Promise.all([outside, closed, shop, bank, secure].map((each) => each.stop())));

const network = { allow: [shop.host, bank.host, secure.host] };
const PERMIT = `[network]\nmay_allow = ["127.0.0.1"]\nproxy = "${outside.url}"\n`;
const open = (url) => browse("open", { url });

describe.each(hasChromium() ? computers : [])("in %s", (kind) => {
  const tenax = sharedTenax({
    env: envFor(kind),
    toml: `${PERMIT}ca_file = "ca.pem"\n[secrets.BANK]\nvalue = "${PASSWORD}"\nhosts = ["${bank.host}"]`,
  });
  writeFileSync(join(tenax.home, "ca.pem"), secure.ca);

  test("the browser is loaded on demand, and does what a person would on a page", async () => {
    let running = [];
    const { id, of } = await tenax.run(
      {
        root: [
          open(shop.url),
          onElement('link "Report"', "click"),
          onElement('button "Ask"', "click"),
          browse("dialog", { text: "accept" }),
          onElement('button "Attach"', "click"),
          browse("upload", { text: "note.txt" }),
          onElement('textbox "Name"', "type", { text: "李 Ann" }),
          onElement('combobox "Size"', "select", { text: "L" }),
          onElement('button "Order"', "click"),
          open(`${shop.url}/long`),
          browse("read", { number: 2 }),
          browse("read", { text: "number 1499" }),
          browse("click", { ref: "e99999" }),
          open(`${shop.url}/missing`),
          open(`${shop.url}/away`),
          browse("screenshot"),
          async ({ headers }) => {
            running = await processesWith(`/tasks/${headers["x-tenax-task"]}/`);
            return "Done.";
          },
        ],
      },
      { network, files: [upload("note.txt", "From the workspace")] },
    );
    const { results, body } = of("root").at(-1);
    expect([of("root")[0].tools.includes("browser"), of("root")[1].tools.includes("browser")]).toEqual([false, true]);
    expect(results[0]).toMatch(/^Page: Shop <.*Made by script.*\| Day \| High \|\n *\| 周一 \| 3 \|/s);
    expect(results[1]).toContain("Downloaded downloads/week-1.csv (4 B).");
    expect(tenax.read(id, "downloads/week-1.csv")).toBe("a,b\n");
    expect(results[2]).toMatch(/Sure\?.*the action dialog/);
    expect(results[3]).toContain("true");
    expect(results[5]).toContain("From the workspace");
    expect(results[8]).toContain("Got who=%E6%9D%8E+Ann&size=L");
    const lastLine = Number(/(\d+) of the page\n\n\[Part 1 of 3/.exec(results[9])[1]);
    expect(results[10]).toContain(`\n\nLine number ${lastLine + 1} of`);
    expect(results[11]).toContain("[part 3] Line number 1499 of the page");
    expect(results[12]).toMatch(/^Ref e99999 not found/);
    expect(results[13]).toContain("HTTP status: 404");
    expect(results[14]).toMatch(/is closed|ERR_CONNECTION_REFUSED/);
    expect([closed.requests, outside.requests]).toEqual([[], []]);
    expect(body.messages.at(-1).content.at(-1).image_url.url).toMatch(/^data:image\/jpeg/);
    const { screenshot } = (await tenax.events(id)).find(({ type }) => type === "tool_result").data;
    expect(readFileSync(tenax.path(id, screenshot)).toString("hex", 0, 2)).toBe("ffd8");
    // In Docker it ends with the container.
    expect(running.length > 0).toBe(kind !== "docker");
    await until("the browser's end", async () => (await processesWith(`/tasks/${id}/`)).length === 0);
  });

  test("a secret is typed only on its own site, and a login without one is pointed out", async () => {
    const typePassword = onElement('textbox "Password"', "type", { text: `\${secret:BANK}`, submit: true });
    const calls = [
      open(`${shop.url}/login`),
      typePassword,
      open(`${bank.url}/login`),
      typePassword,
      browse("evaluate", { text: "1" }),
    ];
    const results = await resultsIn(tenax, calls, { network });
    expect(results[0]).toMatch(/This page has a login.*ask_human/);
    expect(results[1]).toContain(`may go only to ${bank.host}`);
    expect(results[2]).not.toContain("ask_human");
    expect(results[3]).toMatch(/Got pass=(\[redacted\]|\*+)$/);
    expect(bank.requests.findLast(({ url }) => url === "/order").body).toBe(`pass=${PASSWORD}`);
    expect(results[4]).toContain("Scripts cannot be run");
  });

  test("a secret in an address cannot be read back", async () => {
    const padded = `${bank.url}/${"x".repeat(262)}?k=\${secret:BANK}`;
    const results = await resultsIn(tenax, [open(padded), browse("evaluate", { text: "btoa(location.href)" })], {
      network,
    });
    expect(bank.requests.some(({ url }) => url.endsWith(`?k=${PASSWORD}`))).toBe(true);
    expect(results).toEqual([
      expect.not.stringContaining(PASSWORD.slice(0, 6)),
      expect.stringContaining("Scripts cannot be run"),
    ]);
  });

  test.runIf(kind === "docker" || kind === "bubblewrap")(
    "it sees the task's files and servers, trusts the company, and sees no more",
    async () => {
      const results = await resultsIn(
        tenax,
        [
          editor("create", "my page.html", { file_text: "<h1>Own page</h1>" }),
          open("my page.html"),
          browse("evaluate", { text: "const { length } = document.querySelector('h1').textContent; return length" }),
          bash("python3 -m http.server -b 127.0.0.1 8123", { background: true }),
          bash("until curl -s localhost:8123; do sleep 0.05; done"),
          open("localhost:8123/my page.html"),
          open(secure.url),
          open(`file://${tenax.home}/tenax.toml`),
        ],
        { network },
      );
      expect([results[1], results[5]]).toEqual([
        expect.stringContaining("Own page"),
        expect.stringContaining("Own page"),
      ]);
      expect(results[2]).toMatch(/^Result: 8\n/);
      expect(results[6]).toContain("Made by script");
      expect(results[7]).toContain("neither an http or https address nor a file in the workspace");
    },
  );

  test.runIf(sandboxes.includes(kind))("steps that run at once each have their own page", async () => {
    const step = (path) => [open(shop.url + path), browse("read"), "Ok."];
    const { of } = await tenax.run(
      { root: [plan({ title: "A", needs: [] }, { title: "B", needs: [] }), "Done."], 1: step("/pay"), 2: step("/") },
      { network },
    );
    expect([of("1")[2].last, of("2")[2].last]).toEqual([
      expect.stringContaining('button "Pay"'),
      expect.stringContaining("Shop"),
    ]);
  });

  testAlone("after a crash a click is not repeated, and the model is told which page it was on", async ({ tenax }) => {
    Object.assign(tenax.env, envFor(kind));
    writeFileSync(join(tenax.home, "tenax.toml"), PERMIT);
    await tenax.start();
    const payments = () => shop.requests.filter(({ url }) => url === "/hang").length;
    const before = payments();
    const root = [open(`${shop.url}/pay`), onElement('button "Pay"', "click"), browse("read"), open(shop.url), "Done."];
    const { id, of } = await tenax.submit({ root }, { network });
    await until("the payment", () => payments() > before);
    await tenax.kill();
    await tenax.start();
    expect((await tenax.ended(id)).status).toBe("completed");
    const { results } = of("root").at(-1);
    expect(results[1]).toMatch(new RegExp(`^Outcome unknown.*You were on ${shop.url}/pay\\.`));
    expect(results[2]).toMatch(new RegExp(`^This action was not done.*You were on ${shop.url}/pay\\.`));
    expect(results[3]).toContain("Made by script");
    expect(payments()).toBe(before + 1);
  });
});
