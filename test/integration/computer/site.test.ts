// The site of an evaluation's case, and the command that grades it, on each computer.
import { describe, expect, test } from "vitest";
import { computers, envFor } from "../../support/computers.js";
import { evaluationsOf, like, siteIn } from "../../support/evaluations.js";
import { sharedTenax } from "../../support/fixtures.js";
import { hasChromium } from "../../support/programs.js";
import { bash, browse, call } from "../../support/scripted-model.js";
import { upload } from "../../support/tenax.js";

describe.each(hasChromium() ? computers : [])("in %s", (kind) => {
  const tenax = sharedTenax({ env: envFor(kind) });
  const { scripted, start, ended } = evaluationsOf(tenax);

  test("a task with no network reaches its site and nothing else, and only during its trial", async () => {
    const site = [upload("start/index.html", "<h1>你好</h1>"), upload("数据.csv", "a,b\n")];
    const curl = (url: string) => `curl -sS -m 5 -w ' %{http_code} %{content_type}\\n' '${url}'`;
    const visitor = scripted(
      "site",
      [
        (request) => call("web_fetch", { url: `${siteIn(request)}/start?q=1` }),
        (request) => browse("open", { url: `${siteIn(request)}/start/` }),
        (request) =>
          bash(["%E6%95%B0%E6%8D%AE.csv", "none"].map((path) => curl(`${siteIn(request)}/${path}`)).join(";")),
        call("web_fetch", { url: tenax.model.url }),
        bash(curl(tenax.model.url)),
        "Seen.",
        (request) => call("web_fetch", { url: `${siteIn(request)}/start/` }),
        "Gone.",
      ],
      {
        prompt: "See {{site}}/start.",
        site,
        network: "none",
        expect: { command: "curl -f {{site}}/start/ && test ! -e start && grep Seen $TENAX_ANSWER" },
      },
    );
    const { trials } = await ended((await start([visitor])).id);
    expect(trials).toMatchObject([{ state: "passed" }]);
    await tenax.client.send(trials[0].taskId, "Look again.");
    await tenax.until(trials[0].taskId, ({ answer }) => answer === "Gone.");
    expect(visitor.of("root").at(-1).results).toEqual([
      like(/你好/),
      like(/heading "你好"/),
      like(/a,b\n 200 text\/csv; charset=utf-8\n.* 404 /s),
      like(/has no network/),
      like(/has no network|Failed to connect/),
      like(/has no network/),
    ]);
  });
});
