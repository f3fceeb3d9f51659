// Tasks' files through servers that never hold a workspace, with a real S3.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../../dist/settings/settings.js";
import { checkObjects } from "../../../dist/setup/check-objects.js";
import { closeHome, type OpenHome, openHome } from "../../../dist/tasks/open-home.js";
import { Cluster } from "../../support/cluster.js";
import { hasPostgres } from "../../support/databases.js";
import { evaluationsOf } from "../../support/evaluations.js";
import { hasObjectStore, ObjectStore } from "../../support/object-store.js";
import { apply, contents, repository } from "../../support/repositories.js";
import { ask, bash, editor, ScriptedModel } from "../../support/scripted-model.js";
import { awaitFile, type Tenax, upload } from "../../support/tenax.js";
import { gate, until } from "../../support/wait.js";

const PNG = Buffer.from("\x89PNG\r\n\x1a\n and some pixels", "latin1");

describe.runIf(hasPostgres() && hasObjectStore())("a cluster's files", () => {
  let model: ScriptedModel;
  let s3: ObjectStore;
  let cluster: Cluster;
  let one: Tenax;
  let other: Tenax;
  let worker: Tenax;
  let inside: OpenHome;
  beforeAll(async () => {
    [model, s3] = await Promise.all([ScriptedModel.start(), ObjectStore.start()]);
    cluster = await Cluster.start(model, { env: s3.env, toml: "[cluster]\nlease_seconds = 4\n" });
    [one, other, worker] = await Promise.all([cluster.server(), cluster.server(), cluster.worker()]);
    inside = await openHome(loadSettings(cluster.member().env), "file");
  });
  afterAll(async () => {
    if (inside) await closeHome(inside);
    await Promise.all([cluster?.dispose(), model?.stop(), s3?.stop()]);
  });

  const read = async (id: string, path: string) => Buffer.from(await other.client.readFile(id, path)).toString();
  const listed = async (id: string) => (await other.client.files.list(id)).files.map(({ path }) => path);
  const answer = async (id: string) => other.client.answer(id, (await other.pending(id)).id, "Go on.");
  const noticesOf = async (id: string) =>
    (await other.client.history(id)).flatMap(({ event }) => (event.type === "notice" ? event.data.text : []));

  test("inputs reach the worker, and its results any server, until the task is removed", async () => {
    const making = `mkdir -p out/中; cat in.txt in.txt > out/中/b; chmod +x out/中/b; ln -s "$PWD/out" link; ln -s /etc away`;
    const { id, task } = await one.run({ root: [bash(making), "Done."] }, { files: [upload("in.txt", "a")] });
    expect([task.status, task.files]).toEqual(["completed", [{ path: "out/中/b", size: 2 }]]);
    expect([await listed(id), await read(id, "link/中/b")]).toEqual([["in.txt", "out/中/b"], "aa"]);
    await expect(read(id, "away/hostname")).rejects.toThrow("outside the workspace");
    const zip = unzipSync(new Uint8Array(await (await other.client.download(id)).arrayBuffer()));
    expect(Buffer.from(zip["out/中/b"]).toString()).toBe("aa");
    expect([one, other].flatMap(({ home }) => readdirSync(join(home, "tasks")))).toEqual([]);

    expect(await inside.objects.list(`tasks/${id}/`)).not.toEqual([]);
    await other.client.remove(id);
    expect([await inside.objects.list(`tasks/${id}/`), existsSync(join(other.home, "fetched", id))]).toEqual([
      [],
      false,
    ]);
  });

  test("a written file is there at once, for the next call, and for a command that waits for it", async () => {
    const waiting = `echo agent >> new/a; ${awaitFile("go")}; cat go`;
    const { id, of } = await one.submit({ root: [ask("Well?"), bash("cat new/a"), bash(waiting), "Done."] });
    await one.pending(id);
    await one.client.writeFile(id, "new/a", "first\n");
    await one.client.writeFile(id, "new/a", "user\n");
    expect([await listed(id), await read(id, "new/a")]).toEqual([["new/a"], "user\n"]);
    await expect(one.client.writeFile(id, "new", "x")).rejects.toThrow("is a folder");
    await answer(id);
    await until("the command", () => worker.read(id, "new/a")?.includes("agent"));
    await one.client.writeFile(id, "go", "late");
    await one.ended(id);
    expect(of("root")[3].results.slice(1)).toEqual([expect.stringContaining("user"), expect.stringContaining("late")]);
    expect(await read(id, "new/a")).toBe("user\nagent\n");
  });

  test("a fork has the files and images of its event, and outlives the original", async () => {
    const root = [
      bash("echo 1 > n; cp a.png b.png; echo . >> b.png"),
      editor("view", "b.png"),
      bash("echo 2 > n"),
      "Done.",
    ];
    const { id, of } = await one.run(
      { root: [...root, bash("cat n late"), "Done."] },
      { files: [upload("a.png", PNG)] },
    );
    const [early] = (await one.events(id)).filter(({ type }) => type === "tool_result");
    await one.client.writeFile(id, "late", "written");
    // So that the forks cannot have been restored anywhere before their original is gone.
    const { child } = worker.server;
    child.kill("SIGSTOP");
    onTestFinished(() => void child.kill("SIGCONT"));
    const atFirst = await other.client.fork(id, { afterEvent: early.id });
    await other.client.pause(atFirst.id);
    const whole = await other.client.fork(id, {});
    await other.client.writeFile(whole.id, "own", "x");
    await one.client.remove(id);
    child.kill("SIGCONT");
    expect([await listed(atFirst.id), await read(atFirst.id, "n")]).toEqual([["a.png", "b.png", "n"], "1\n"]);
    expect(await listed(whole.id)).toEqual(["a.png", "b.png", "late", "n", "own"]);

    await other.client.send(whole.id, "Once more.");
    await other.ended(whole.id);
    const last = of("root").at(-1);
    expect(last.results.at(-1)).toContain("2\nwritten");
    for (const image of [PNG, Buffer.concat([PNG, Buffer.from(".\n")])])
      expect(JSON.stringify(last.body)).toContain(`data:image/png;base64,${image.toString("base64")}`);
    const rows = await inside.journal.access.db
      .selectFrom("images")
      .select("base64")
      .where("task_id", "=", whole.id)
      .execute();
    expect(rows).toEqual([{ base64: "" }, { base64: "" }]);
  });

  test("an evaluation is graded, and a case is made from its task", async () => {
    const { scripted, start, ended } = evaluationsOf(one);
    const more = { files: [upload("n", "1")], expect: { command: "grep -x 12 n" } };
    const [trial] = (await ended((await start([scripted("adds", [bash("echo 2 >> n"), "Done."], more)])).id)).trials;
    expect([trial.state, trial.faults]).toEqual(["passed", []]);
    expect((await other.client.evaluations.caseOf(trial.taskId)).case.files).toEqual([upload("n", "1")]);
  });

  test("a schedule's run begins with what the last one left on a worker", async () => {
    const { prompt } = model.script([bash("echo run >> runs"), "Done."]);
    const schedule = await one.client.createSchedule({ every: "1d", keepWorkspace: true, task: { prompt } });
    const run = async ({ client }: Tenax) =>
      (await one.ended((await client.controlSchedule(schedule.id, "trigger")).lastRun.taskId)).id;
    await one.client.remove(await run(one));
    expect(await read(await run(other), "runs")).toBe("run\nrun\n");
  });

  test("a new host has the repository, what the set-up installed, and a file that the old one never saw", async () => {
    const repo = repository({ "a.txt": "old\n" });
    const setup = 'echo installed > "$HOME/tool"; echo built > built; export MARK=exported';
    const root = [bash("echo new > a.txt"), ask("Well?"), bash('cat a.txt put "$HOME/tool"; echo $MARK'), "Done."];
    const { id, of } = await one.submit({ root }, { repo, setup });
    await one.pending(id);
    await worker.kill();
    await one.client.writeFile(id, "put", "put\n");
    apply(repo, await other.client.diff(id));
    expect(contents(repo)).toEqual({ "a.txt": "new\n", put: "put\n" });

    worker = await cluster.worker();
    await answer(id);
    expect((await one.ended(id)).status).toBe("completed");
    expect(of("root")[3].results.at(-1)).toContain("new\nput\ninstalled\nexported");
  });

  test("while S3 is down, the API answers 503 and a worker keeps a result until its files are safe", async () => {
    const { opened, open } = gate();
    const { id, of } = await one.submit({ root: [() => opened, "Done."] }, { files: [upload("in", "in")] });
    await until("the first turn", () => of("root").length > 0);
    await s3.kill();
    open(bash("echo once >> out"));
    await until("the notice", async () => (await noticesOf(id)).some((text) => text.includes("The task waits for it")));
    expect((await other.client.history(id)).map(({ event }) => event.type)).not.toContain("tool_result");
    const before = (await one.client.list()).tasks.length;
    for (const [method, path, body] of [
      ["POST", "/v1/tasks", JSON.stringify({ prompt: "Go.", files: [upload("a", "a")] })],
      ["PUT", `/v1/tasks/${id}/files/a`, "a"],
      ["GET", `/v1/tasks/${id}/files/in`],
    ]) {
      const response = await one.fetch(path, { method, body });
      expect([response.status, (await response.json()).detail]).toEqual([503, expect.stringContaining("object store")]);
    }
    expect([(await one.client.list()).tasks.length, readdirSync(join(one.home, "tasks"))]).toEqual([before, []]);

    await s3.start();
    expect([(await one.ended(id)).status, await read(id, "out")]).toEqual(["completed", "once\n"]);
  });

  test("the doctor tries the store", async () => {
    expect(await checkObjects(inside.settings, undefined)).toEqual([
      ["ok", expect.stringContaining(s3.env.TENAX_S3_URL)],
    ]);
    expect(await inside.objects.list("doctor/")).toEqual([]);
  });
});
