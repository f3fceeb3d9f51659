// The whole job, with real Chromium and real Python. The model is scripted, but takes every figure from what it is shown.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { envFor, sandboxes } from "../../support/computers.js";
import { testAlone as test } from "../../support/fixtures.js";
import { hasChromium, TEST_CACHE } from "../../support/programs.js";
import { browse, call, editor, python, terminate } from "../../support/scripted-model.js";
import { hit, rowsIn, WEEK, weatherSites } from "../../support/weather.js";

const DRAW = `import pandas as pd, matplotlib.pyplot as plt
week = pd.read_csv("weather.csv", index_col="日期")
week.plot(marker="o", title="北京本周天气", ylabel="气温（℃）", grid=True)
plt.savefig("weather.png", dpi=120)
print(week["最高"].max(), week["最低"].min())`;

/** What Tenax installs from, in place of the index. */
function wheels() {
  const folder = join(TEST_CACHE, "wheels");
  if (existsSync(folder)) return folder;
  execFileSync("python3", [
    "-m",
    "pip",
    "download",
    "-q",
    "--only-binary",
    ":all:",
    "-d",
    `${folder}.part`,
    "pandas",
    "matplotlib",
    "openpyxl",
  ]);
  renameSync(`${folder}.part`, folder);
  return folder;
}

describe.each(hasChromium() ? sandboxes : [])("in %s", (kind) => {
  test("this week's weather in Beijing is looked up and drawn", async ({ tenax, onTestFinished }) => {
    const { down, up, search, stop } = await weatherSites();
    onTestFinished(stop);
    const index = kind !== "docker" && { PIP_NO_INDEX: "1", PIP_FIND_LINKS: wheels() };
    Object.assign(tenax.env, envFor(kind), index, { SEARXNG_URL: search.url, TENAX_CACHE: join(tenax.home, "cache") });
    writeFileSync(join(tenax.home, "tenax.toml"), '[network]\nmay_allow = ["127.0.0.1"]');
    const { prompt, of } = tenax.model.script(
      {
        root: [
          call("web_search", { query: "北京 一周 天气" }),
          (request) => call("web_fetch", { url: hit(0)(request) }),
          (request) => call("web_fetch", { url: hit(1)(request) }),
          (request) => browse("open", { url: hit(1)(request) }),
          browse("wait", { text: "周日" }),
          ({ last }) => editor("create", "weather.csv", { file_text: `${rowsIn(last).join("\n")}\n` }),
          python(DRAW),
          call("chart", { file: "weather.csv", kind: "line", title: "北京本周天气", name: "chart" }),
          terminate("success", "The chart is in weather.png.", { files: ["weather.png", "weather.csv"] }),
        ],
      },
      "Look up this week's weather in Beijing and draw it as a line chart.",
    );
    const { code, stdout, stderr } = await tenax.cli(
      "run",
      prompt,
      "--allow-host",
      down.host,
      "--allow-host",
      up.host,
      "--json",
    );
    expect(code, stderr).toBe(0);
    const { id, files, verifiedBy } = JSON.parse(stdout);
    const { results } = of("root").at(-1);
    expect([down.requests.length > 0, results[1]]).toEqual([true, expect.stringMatching(/connection|hang up/i)]);
    expect(results[2]).toContain("browser");
    expect(tenax.read(id, "weather.csv")).toBe(`日期,最高,最低\n${WEEK.join("\n")}\n`);
    // A character that no font has would be a warning.
    expect(results[6]).toBe("7 -11\n[exit code 0]");
    expect([verifiedBy, files[0].path]).toEqual(["judge", "weather.png"]);
    for (const name of ["weather.png", "chart.png"]) {
      expect(readFileSync(tenax.path(id, name)).toString("latin1", 1, 4)).toBe("PNG");
      copyFileSync(tenax.path(id, name), join(TEST_CACHE, `${kind}-${name}`));
    }
  });
});
