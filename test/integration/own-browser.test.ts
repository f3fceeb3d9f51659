// A browser outside the box: with a kept profile, the user's own, and one that must first be installed.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect } from "vitest";
import { onPath } from "../../dist/computer/programs.js";
import { loadSettings } from "../../dist/settings/settings.js";
import { Chromium } from "../../dist/tools/browser/chromium.js";
import { resultsIn } from "../support/computers.js";
import { testAlone as test } from "../support/fixtures.js";
import { hasChromium } from "../support/programs.js";
import { browse } from "../support/scripted-model.js";
import { site } from "../support/sites.js";

const closed = await site(() => "private");
let isLetIn = false;
const club = await site(({ url, headers }, response) => {
  if (url === "/join") return void response.writeHead(200, { "set-cookie": "member=ann; max-age=999" }).end("Joined");
  if (url === "/door")
    return isLetIn
      ? "Welcome in"
      : "<label>Password <input type=password></label><script>setInterval(async () => (await (await fetch('/door')).text()).startsWith('Welcome') && document.write('Welcome in', void fetch('/seen')), 50)</script>";
  return `Hello, ${headers.cookie}`;
});
afterAll(() => Promise.all([closed.stop(), club.stop()]));

const open = (url) => browse("open", { url });
const startWith = (tenax, browser) => {
  writeFileSync(
    join(tenax.home, "tenax.toml"),
    `[network]\nallow = ["${club.host}"]\nproxy = "${closed.url}"\n[browser]\n${browser}`,
  );
  return tenax.start();
};

describe.runIf(hasChromium())("a browser", () => {
  test("with a named profile keeps its logins from task to task, behind the same rules", async ({ tenax }) => {
    await startWith(tenax, 'profile = "work"');
    expect((await resultsIn(tenax, [open(`${club.url}/join`), open(closed.url)]))[1]).toContain("is closed");
    expect((await resultsIn(tenax, [open(club.url)]))[0]).toContain("Hello, member=ann");
    expect(closed.requests).toEqual([]);
  });

  test("of the user's is attached to, stays open, and at a login they are asked", async ({ tenax }) => {
    const flags = `--headless --no-sandbox --remote-debugging-port=0 --proxy-server=${closed.host} --user-data-dir=${tenax.home}/mine`;
    const mine = tenax.spawn(["chromium", ...flags.split(" "), "about:blank"]);
    const [, address] = await mine.said(/listening on ws:\/\/([\d.:]+)/);
    await startWith(tenax, `cdp_url = "http://${address}"`);
    const { id, of } = await tenax.submit({ root: [open(`${club.url}/door`), open(`${closed.url}/mine`), "Done."] });
    const question = await tenax.pending(id);
    expect(question).toMatchObject({ kind: "question", text: expect.stringContaining(`a login on ${club.url}`) });
    isLetIn = true;
    await expect.poll(() => club.requests.some(({ url }) => url === "/seen"), { timeout: 60_000 }).toBe(true);
    await tenax.client.resolve(id, question.id, { answer: "done" });
    expect((await tenax.ended(id)).status).toBe("completed");
    expect(of("root")[2].results).toEqual([
      expect.stringMatching(/They answered: done.*Welcome in/s),
      expect.stringContaining("is closed"),
    ]);
    expect(closed.requests.map(({ url }) => url)).not.toContain("/mine");
    const tabs = await (await fetch(`http://${address}/json/list`)).json();
    expect(tabs.map(({ url }) => url)).toContain("about:blank");
  });

  test("is downloaded where there is none, with progress", async ({ tenax, onTestFinished }) => {
    const settings = loadSettings({ TENAX_HOME: tenax.home, TENAX_CACHE: join(tenax.home, "cache") });
    const folder = join(tenax.home, "zip", process.arch === "x64" ? "chrome-linux64" : "chrome-linux-arm64");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "chrome"), `#!/bin/sh\nexec ${onPath("chromium")} "$@"\n`, { mode: 0o755 });
    writeFileSync(join(folder, "../ffmpeg-linux"), "");
    execFileSync("python3", ["-m", "zipfile", "-c", "../chrome.zip", folder, "ffmpeg-linux"], {
      cwd: join(folder, ".."),
    });
    const zip = readFileSync(join(tenax.home, "chrome.zip"));
    const mirror = await site((_, response) => void response.writeHead(200, { "content-length": zip.length }).end(zip));
    const { PATH } = process.env;
    Object.assign(process.env, { PATH: "", PLAYWRIGHT_DOWNLOAD_HOST: mirror.url });
    onTestFinished(() => {
      process.env.PATH = PATH;
      return mirror.stop();
    });
    const said = [];
    const progress = {
      signal: new AbortController().signal,
      notice: (text) => said.push(text),
      onOutput: (text) => said.push(text),
    };
    const program = await new Chromium(settings).program(progress);
    expect(execFileSync(program, ["--version"], { encoding: "utf8", env: { PATH } })).toContain("Chromium");
    expect(said.join("\n")).toMatch(/is being installed.*Downloading/s);
    const requests = mirror.requests.length;
    expect([await new Chromium(settings).program(progress), mirror.requests.length]).toEqual([program, requests]);
  });
});
