// What every computer does about crashes, limits and Python's libraries.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { computers, envFor, resultsIn, sandboxes } from "../../support/computers.js";
import { sharedTenax, testAlone } from "../../support/fixtures.js";
import { bash, editor, python, silence } from "../../support/scripted-model.js";
import { site } from "../../support/sites.js";
import { API_KEY, awaitFile, processesWith, TOKEN, tempDir, upload } from "../../support/tenax.js";
import { gate, until } from "../../support/wait.js";

const PERMIT = '[network]\nmay_allow = ["127.0.0.1"]\n';

describe.each(computers)("in %s", (kind) => {
  testAlone(
    "a command and its download outlive a killed worker, and the next one attaches",
    async ({ tenax, onTestFinished }) => {
      const rest = gate();
      const slow = await site(async (_, response) => {
        response.write("first half, ");
        await rest.opened;
        response.end("second half");
      });
      onTestFinished(slow.stop);
      Object.assign(tenax.env, envFor(kind));
      writeFileSync(join(tenax.home, "tenax.toml"), PERMIT);
      await tenax.start();
      const command = bash(`echo ran >> log; curl -sS ${slow.url}; echo warning >&2; exit 3`);
      const { id, of } = await tenax.submit({ root: [command, "Done."] }, { network: { allow: [slow.host] } });
      await until("the request", () => slow.requests.length > 0);
      await tenax.kill();
      await tenax.start();
      const workflow = (await tenax.temporal()).workflow.getHandle(id);
      await until("a second attempt", async () => (await workflow.describe()).raw.pendingActivities[0]?.attempt > 1);
      rest.open();
      expect((await tenax.ended(id)).status).toBe("completed");
      expect(
        of("root")
          .map(({ last }) => last)
          .slice(1),
      ).toEqual(["first half, second half\n[stderr]\nwarning\n[exit code 3]"]);
      expect([tenax.read(id, "log"), slow.requests.length]).toEqual(["ran\n", 1]);
    },
  );
});

describe.each(sandboxes)("in %s", (kind) => {
  testAlone("a server that is stopped leaves no box in which nothing runs", async ({ tenax }) => {
    Object.assign(tenax.env, envFor(kind));
    await tenax.start();
    const { id, of } = await tenax.submit({ root: [bash("true"), silence] });
    await until("the second request", () => of("root").length === 2);
    expect(existsSync(join(tenax.home, "boxes", id))).toBe(true);
    tenax.server.child.kill("SIGTERM");
    await tenax.server.done;
    await until("the gateway's end", async () => (await processesWith(tenax.home)).length === 0);
  });

  testAlone(
    "a settings file stays hidden in a mount, also in one that is reached through a link",
    async ({ tenax, onTestFinished }) => {
      const dir = tempDir();
      onTestFinished(() => rmSync(dir, { recursive: true }));
      mkdirSync(join(dir, "real"));
      symlinkSync("real", join(dir, "link"));
      writeFileSync(join(dir, "real/notes"), "shared\n");
      writeFileSync(join(dir, "real/tenax.toml"), `[sandbox]\nmounts = ["${dir}/link"]`);
      Object.assign(tenax.env, envFor(kind), { TENAX_CONFIG: join(dir, "real/tenax.toml") });
      const [result] = await resultsIn(await tenax.start(), [bash(`cat ${dir}/link/*`)]);
      expect([result.includes("shared"), result.includes("mounts")]).toEqual([true, false]);
    },
  );

  const tenax = sharedTenax({ env: envFor(kind), toml: `${PERMIT}[sandbox]\nprocesses = 200\nidle_seconds = 2\n` });
  const isOpen = (id) => existsSync(join(tenax.home, "boxes", id));

  test("the home, the keys and Tenax's own ports are out of reach", async () => {
    const port = (url) => new URL(url).port;
    const results = await resultsIn(tenax, [
      bash(`ls ${tenax.home}/journal.db`),
      bash(`cat /proc/*/environ /proc/*/cmdline 2>/dev/null | base64 -w0`),
      bash(`curl -sS ${tenax.url}/healthz`),
      bash(`curl -sSf --noproxy '' -x "$http_proxy" ${tenax.url}/healthz`),
      bash(`exec 3<>/dev/tcp/127.0.0.1/${port(`http://${tenax.temporalAddress}`)}`),
      bash("touch /usr/planted || touch /opt/tenax/planted || touch /run/tenax/planted"),
      bash("grep -E '^(CapEff|NoNewPrivs)' /proc/self/status"),
    ]);
    expect(results.map((text) => /exit code (\d+)/.exec(text)[1] === "0")).toEqual([
      false,
      true,
      false,
      false,
      false,
      false,
      true,
    ]);
    const whole = /The whole is in (\S+)/.exec(results[1])?.[1];
    const seen = Buffer.from(whole ? tenax.read(results.id, whole) : results[1], "base64").toString();
    expect([seen.includes("PATH="), seen.includes(API_KEY), seen.includes(TOKEN)]).toEqual([true, false, false]);
    expect(results[3]).toContain(`[network: 127.0.0.1:${port(tenax.url)} is closed`);
    expect(results[6]).toMatch(/CapEff:\s0+\nNoNewPrivs:\s1/);
  });

  test("a server in the background is reached by the task's next command, and by no other task", async () => {
    const { id, of } = await tenax.submit({
      root: [
        bash("echo hello > page; python3 -m http.server -b 127.0.0.1 8123", { background: true }),
        bash(`until curl -sf localhost:8123/page; do sleep 0.05; done; echo > served; ${awaitFile("go")}`),
        "Done.",
      ],
    });
    await tenax.written(id, "served");
    expect((await resultsIn(tenax, [bash("curl -s localhost:8123/page")]))[0]).toBe("[exit code 7]");
    tenax.touch(id, "go");
    await tenax.ended(id);
    expect(of("root")[2].last).toBe("hello\n[exit code 0]");
    expect(isOpen(id)).toBe(false);
  });

  test("a fork bomb is stopped and reported, and the task goes on", async () => {
    // It has a floor, so that a fault in the guard cannot take the machine down.
    const bomb = "bomb() { (($1 < 10)) && { bomb $(($1 + 1)) & bomb $(($1 + 1)) & }; sleep 1000; }";
    const results = await resultsIn(tenax, [
      bash(`${bomb}; bomb 0`),
      bash(`${bomb}; bomb 0 & exit`),
      bash("until (($(ls /proc | grep -c '^[0-9]') < 20)); do sleep 0.1; done", { timeout: 60 }),
    ]);
    expect(results[0]).toMatch(/Stopped: it had 100 processes at once.*exit code 137/s);
    expect(results[1]).toMatch(/Stopped: it (left|had) \d+ processes/);
    expect(results[2]).toBe("[exit code 0]");
  });

  test("a cancel kills what left the command's group and cleared its environment", async () => {
    const { id } = await tenax.submit({
      root: [bash("setsid sleep 86401 & env -i sleep 86402 & echo > started; wait")],
    });
    await tenax.written(id, "started");
    const left = async () => (await Promise.all(["sleep 86401 ", "sleep 86402 "].map(processesWith))).flat().length;
    await until("both", async () => (await left()) === 2);
    await tenax.client.cancel(id);
    await until("their end", async () => (await left()) === 0);
  });

  test("an idle box is closed, and the task finds its files and variables in the next", async () => {
    const onceClosed = async ({ headers }) => {
      await until("the box to close", () => !isOpen(headers["x-tenax-task"]));
      return bash("echo $X $(cat /tmp/a)");
    };
    expect((await resultsIn(tenax, [bash("X=kept; echo 1 > /tmp/a"), onceClosed]))[1]).toBe("kept 1\n[exit code 0]");
  });

  test("commands can change what the editor and an upload made", async () => {
    const calls = [
      bash("true"),
      editor("create", "new/a.txt", { file_text: "a" }),
      bash("echo b >> new/a.txt && echo c >> up && touch new/d"),
    ];
    expect((await resultsIn(tenax, calls, { files: [upload("up", "")] }))[2]).toBe("[exit code 0]");
  });

  test("python and git commit work as a model expects", async () => {
    const [result] = await resultsIn(tenax, [
      bash("python -c 'print(1)' && git init -q 2>/dev/null && git commit -qm a --allow-empty && git log --format=%an"),
    ]);
    expect(result).toBe("1\nTenax\n[exit code 0]");
  });

  test("pip installs from an index, for this task alone", async ({ onTestFinished }) => {
    const make = `import zipfile
with zipfile.ZipFile("greet-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("greet.py", "def main(): print('hello')")
    for name, text in dict(METADATA="Metadata-Version: 2.1\\nName: greet\\nVersion: 1.0", WHEEL="Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any", RECORD="").items():
        wheel.writestr("greet-1.0.dist-info/" + name, text)
    wheel.writestr("greet-1.0.dist-info/entry_points.txt", "[console_scripts]\\ngreet = greet:main")`;
    const name = "greet-1.0-py3-none-any.whl";
    const wheel = readFileSync(tenax.path((await resultsIn(tenax, [python(make)])).id, name));
    const index = await site(({ url }, response) =>
      url.endsWith(".whl") ? response.end(wheel) : `<a href="/${name}">${name}</a>`,
    );
    onTestFinished(index.stop);
    const calls = [bash(`pip install -q -i ${index.url} greet`), bash("greet"), python("import greet; greet.main()")];
    const results = await resultsIn(tenax, calls, { network: { allow: [index.host] } });
    expect(results).toEqual([expect.stringContaining("[exit code 0]"), "hello\n[exit code 0]", "hello\n[exit code 0]"]);
    expect((await resultsIn(tenax, [python("import greet")]))[0]).toContain("No module named 'greet'");
  });
});
