// One suite for every computer.

import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { computers, envFor, resultsIn } from "../support/computers.js";
import { sharedTenax } from "../support/fixtures.js";
import { hasPython } from "../support/programs.js";
import { bash, call, editor, httpError, python } from "../support/scripted-model.js";
import { API_KEY, awaitFile, TOKEN, tempDir, upload } from "../support/tenax.js";

const withPython = hasPython();

describe.each(computers)("in %s", (sandbox) => {
  const tenax = sharedTenax({ env: { ...envFor(sandbox), TENAX_LOG: "debug", OTHER_SECRET: "hush-hush" } });
  const resultsOf = (calls, request) => resultsIn(tenax, calls, request);

  test.concurrent("bash gives the real exit code, and both streams (OpenManus defects 7 and 20)", async () => {
    expect([...(await resultsOf([bash("echo out; echo err >&2; exit 42"), bash("cat; nothing_such")]))]).toEqual([
      "out\n[stderr]\nerr\n[exit code 42]",
      expect.stringMatching(/nothing_such: command not found\n\[exit code 127\]$/),
    ]);
  });

  test.concurrent("the folder, variables and functions persist, also past an exit", async () => {
    const results = await resultsOf([
      bash(`mkdir "a b"; cd "a b"; export A='x  "y"'; B=$'1\\n2'; f() { echo fn; }; exit 1`),
      bash(`basename "$PWD"; sh -c 'echo "$A"'; echo "$B"; f`),
    ]);
    expect(results[1]).toBe('a b\nx  "y"\n1\n2\nfn\n[exit code 0]');
  });

  test.concurrent("a time-out returns what was printed, and the shell goes on", async () => {
    const results = await resultsOf([bash("X=1"), bash("echo so far; sleep 1000", { timeout: 2 }), bash("echo $X")]);
    expect(results[1]).toMatch(/^so far\n\[timed out after 2 s/);
    expect(results[2]).toBe("1\n[exit code 0]");
  });

  test.concurrent("long output keeps its head and tail, with the whole in a file", async () => {
    const results = await resultsOf([bash("seq 100000")]);
    expect(results[0]).toMatch(/^1\n2\n.*left out.*99999\n100000\n\[exit code 0\]$/s);
    expect(results[0].length).toBeLessThan(16_000);
    const whole = tenax.read(results.id, /The whole is in (\S+)/.exec(results[0])[1]);
    expect(whole.split("\n")).toHaveLength(100_000);
  });

  test.concurrent("a command that prints without end is stopped", async () => {
    expect((await resultsOf([bash("yes")]))[0]).toMatch(/killed, because it printed more than/);
  });

  test.concurrent("a background job runs on while others run, and can be killed", async () => {
    const results = await resultsOf([
      bash(`${awaitFile("go")}; echo went; touch gone; sleep 1000`, { background: true }),
      bash(`touch go; ${awaitFile("gone")}`),
      call("job", { id: "root-1-0", command: "kill" }),
    ]);
    expect(results[2]).toBe("went\n[killed]");
  });

  test.concurrent("live output reaches a viewer before the command ends", async () => {
    const { id } = await tenax.submit({ root: [bash("until [ -e go ]; do echo tick; sleep 0.05; done"), "Done."] });
    const deltas = [];
    for await (const each of tenax.client.events(id)) {
      if (each.event.type !== "delta" || each.event.data.kind !== "output") continue;
      deltas.push(each);
      tenax.touch(id, "go");
    }
    expect(deltas[0]).toMatchObject({ id: undefined, event: { data: { text: expect.stringContaining("tick") } } });
  });

  test.runIf(withPython).concurrent("Python keeps its output when it fails (OpenManus defect 20)", async () => {
    const [result] = await resultsOf([python("print('先 printed')\nraise ValueError('bad row')")]);
    expect(result).toMatch(/^先 printed\n\[stderr\]\nTraceback.*ValueError: bad row\n\[exit code 1\]$/s);
  });

  test.concurrent("the editor keeps tabs and line ends, and commands see its work (OpenManus defect 20)", async () => {
    const results = await resultsOf(
      [
        editor("str_replace", "Makefile", { old_str: "\tcc a.c\n", new_str: "\tcc b.c\n\tstrip\n" }),
        bash("wc -c < Makefile"),
      ],
      { files: [upload("Makefile", "all:\r\n\tcc a.c\r\n\techo\tdone\r\n")] },
    );
    expect(tenax.read(results.id, "Makefile")).toBe("all:\r\n\tcc b.c\r\n\tstrip\r\n\techo\tdone\r\n");
    expect(results[1].trim()).toBe("35\n[exit code 0]");
  });

  test("no key reaches a command, a log, the journal or Temporal's history", async () => {
    const results = await resultsOf([bash("env"), bash("cat key.txt")], {
      prompt: `My key is ${API_KEY}, and the token ${TOKEN}.`,
      files: [upload("key.txt", API_KEY)],
    });
    expect(results[0]).toContain("PATH=");
    for (const secret of [API_KEY, TOKEN, "hush-hush"]) expect(results[0]).not.toContain(secret);
    expect(results[1]).toBe("[redacted]\n[exit code 0]");
    const refused = await tenax.run({ root: () => httpError(401, { error: { message: `Bad key ${API_KEY}` } }) });
    expect(refused.task.reason).toContain("Bad key [redacted]");

    const stores = readdirSync(tenax.home).filter((name) => statSync(join(tenax.home, name)).isFile());
    expect(stores).toEqual(expect.arrayContaining(["journal.db", "temporal.db"]));
    const stored = stores.map((name) => readFileSync(join(tenax.home, name), "latin1")).join();
    expect(stored).toContain("My key is [redacted]");
    for (const secret of [API_KEY, TOKEN]) {
      expect([stored, tenax.server.stdout, tenax.server.stderr].map((text) => text.includes(secret))).toEqual([
        false,
        false,
        false,
      ]);
    }
  });

  test.runIf(sandbox !== "host" && withPython)(
    "Python reaches nothing outside its task (OpenManus defect 6)",
    async ({ onTestFinished }) => {
      const outside = tempDir();
      writeFileSync(join(outside, "private"), "mine");
      const server = createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
      await once(server, "listening");
      onTestFinished(() => {
        server.close();
        rmSync(outside, { recursive: true });
      });
      const results = await resultsOf([
        python("open('inside', 'w').write('ok'); print(open('inside').read())"),
        python(`print(open('${outside}/private').read())`),
        python(`open('${outside}/planted', 'w')`),
        python(`print(open('${tenax.home}/journal.db', 'rb').read(6))`),
        python(`import socket; socket.create_connection(('127.0.0.1', ${server.address().port}))`),
      ]);
      expect(results.map((result) => /exit code (\d)/.exec(result)[1])).toEqual(["0", "1", "1", "1", "1"]);
      expect(existsSync(join(outside, "planted"))).toBe(false);
    },
  );
});
