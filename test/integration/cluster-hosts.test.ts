// Two hosts take turns at failing. Each part leaves one of them running, with the tasks of the next part still to come.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Cluster } from "../support/cluster.js";
import { hasPostgres } from "../support/databases.js";
import { evaluationsOf } from "../support/evaluations.js";
import { ask, bash, inTurn, plan, ScriptedModel, silence, terminate } from "../support/scripted-model.js";
import { awaitFile, processesWith, statuses, type Tenax, tempDir } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const LEASE_SECONDS = 4;
const settings = (lease: number, drain = 600) =>
  `[cluster]\nlease_seconds = ${lease}\ndrain_seconds = ${drain}\n[limits]\nturns_per_run = 2\n`;
const CUT_OFF = /^Outcome unknown: this call was cut off when the task was moved to another machine/;
const MOVED = /moved to another machine here\. The workspace went back to its last snapshot\. Your shell is new/g;

describe.runIf(hasPostgres())("the hosts of a cluster", () => {
  const witness = tempDir();
  let model: ScriptedModel;
  let cluster: Cluster;
  let server: Tenax;
  let a: Tenax;
  let b: Tenax;
  beforeAll(async () => {
    model = await ScriptedModel.start();
    cluster = await Cluster.start(model, { toml: settings(LEASE_SECONDS) });
    [server, a] = await Promise.all([cluster.server(), cluster.worker()]);
  });
  afterAll(async () => {
    await Promise.all([cluster?.dispose(), model?.stop()]);
    rmSync(witness, { recursive: true });
  });

  /** Notes its start outside every home, and runs until `release(name)`. */
  const held = (name: string) =>
    `echo $PPID >> ${witness}/${name}; ${awaitFile(`${witness}/${name}.go`)}; echo ${name}`;
  const release = (name: string) => writeFileSync(join(witness, `${name}.go`), "");
  const startsOf = (name: string) =>
    existsSync(join(witness, name)) ? readFileSync(join(witness, name), "utf8").trim().split("\n") : [];
  const started = (...names: string[]) => until(`${names}`, () => names.every((name) => startsOf(name).length > 0));
  const stopped = (id: string, { home }: Tenax) =>
    until(`the jobs of ${id} to stop`, async () => (await processesWith(join(home, "tasks", id, "jobs"))).length === 0);
  const hostOf = ({ home }: Tenax) => readFileSync(join(home, "host-id"), "utf8").trim();
  const movesOf = async (id: string) =>
    (await server.events(id)).flatMap(
      ({ data }) => /^The task was moved to the host (\w+)\./.exec(data.text)?.[1] ?? [],
    );
  const turnsOf = (requests: { turn: number }[]) => requests.map(({ turn }) => turn);
  const restart = (worker: Tenax, toml: string) => {
    writeFileSync(join(worker.home, "tenax.toml"), toml);
    return worker.restart();
  };
  type Submitted = Awaited<ReturnType<Tenax["submit"]>>;

  describe("when one is killed", () => {
    let tasks: Record<"command" | "steps" | "question" | "ended" | "cancelled" | "check", Submitted>;
    let evaluation: string;
    beforeAll(async () => {
      const keep = bash("echo kept > kept; export X=set");
      const look = bash('cat kept; ls lost 2>/dev/null; echo "X=$X"');
      tasks = {
        command: await server.submit({
          root: [keep, bash(`touch lost; ${held("command")}`), look, bash("true"), "Done."],
        }),
        steps: await server.submit({
          root: [plan({ id: "1", title: "One", needs: [] }, { id: "2", title: "Two", needs: [] }), look, "Done."],
          1: [keep, bash(held("step")), look, "First."],
          2: [inTurn(silence, bash("true")), "Second."],
        }),
        question: await server.submit({ root: [keep, ask("Which?"), look, "Done."] }),
        ended: await server.submit({ root: [keep, "Done.", look, "Again."] }),
        cancelled: await server.submit({ root: [bash(held("cancelled"))] }),
        check: await server.submit(
          { root: [keep, terminate("success", "Done.")] },
          { check: `cat kept && ${held("check")}` },
        ),
      };
      const { scripted, start } = evaluationsOf(server);
      const expectation = { command: `cat kept && ${held("grading")}` };
      evaluation = (await start([scripted("trial", [keep, "Done."], { expect: expectation })])).id;
      await Promise.all([server.pending(tasks.question.id), server.ended(tasks.ended.id)]);
      await started("command", "step", "cancelled", "check", "grading");
      await until("the second step's request", () => tasks.steps.of("2").length > 0);
      b = await cluster.worker();
      await a.kill();
      await server.client.cancel(tasks.cancelled.id);
      await server.client.answer(tasks.question.id, (await server.pending(tasks.question.id)).id, "That one.");
      await server.client.send(tasks.ended.id, "Look again.");
      for (const name of ["check", "grading"]) release(name);
    });

    test("a command is not started again, and the task goes on from its last snapshot", async () => {
      const { id, of } = tasks.command;
      expect((await server.ended(id)).status).toBe("completed");
      expect(startsOf("command")).toHaveLength(1);
      expect(turnsOf(of("root"))).toEqual([0, 1, 2, 3, 4]);
      expect(of("root")[3].results.slice(1)).toEqual([expect.stringMatching(CUT_OFF), "kept\nX=\n[exit code 0]"]);
      expect(of("root")[2].last.match(MOVED)).toHaveLength(1);
      expect(await movesOf(id)).toEqual([hostOf(b)]);
    });

    test("a plan's parallel steps and its root all follow, in one move", async () => {
      const { id, of } = tasks.steps;
      expect(statuses(await server.ended(id))).toEqual(["completed", "completed"]);
      expect(startsOf("step")).toHaveLength(1);
      expect(of("1")[3].results.slice(1)).toEqual([expect.stringMatching(CUT_OFF), "kept\nX=\n[exit code 0]"]);
      expect(turnsOf(of("2"))).toEqual([0, 0, 1]);
      expect(of("root")[2].last).toMatch(/^kept\n/);
      expect(await movesOf(id)).toEqual([hostOf(b)]);
    });

    test.for(["question", "ended"] as const)("a task that lay still (%s) wakes with its files", async (name) => {
      const { id, of } = tasks[name];
      expect((await server.ended(id)).status).toBe("completed");
      expect(turnsOf(of("root"))).toEqual([0, 1, 2, 3]);
      expect(of("root")[3].last).toBe("kept\nX=\n[exit code 0]");
      expect(of("root")[3].text.match(MOVED)).toHaveLength(1);
    });

    test("a cancel is carried out", async () => {
      expect((await server.ended(tasks.cancelled.id)).status).toBe("cancelled");
    });

    test("a check and a trial's grading run again, on the restored files", async () => {
      expect(await server.ended(tasks.check.id)).toMatchObject({ status: "completed", verifiedBy: "check" });
      expect((await evaluationsOf(server).ended(evaluation)).trials[0].state).toBe("passed");
      expect([startsOf("check").length, startsOf("grading").length]).toEqual([2, 2]);
    });

    test("when it is back, it stops the jobs that it left", async () => {
      await a.restart();
      for (const { id } of Object.values(tasks)) await stopped(id, a);
      await a.kill();
    });
  });

  describe("when one is frozen and thawed", () => {
    test("it stores nothing, starts nothing, stops its jobs, and does not use its stale folder later", async () => {
      const late = gate();
      const asking = await server.submit({
        root: [
          inTurn(
            late.opened.then(() => bash(held("stale"))),
            ask("Which?"),
          ),
          "Done.",
        ],
      });
      const { id, of } = await server.submit({
        root: [bash(`echo old > file; ${held("frozen")}`), bash("echo new > other"), "Done.", bash("ls"), "Again."],
      });
      await started("frozen");
      await until("the request", () => asking.of("root").length > 0);
      await a.restart();
      b.server.child.kill("SIGSTOP");
      try {
        late.open();
        expect((await server.ended(id)).status).toBe("completed");
        await server.pending(asking.id);
      } finally {
        b.server.child.kill("SIGCONT");
      }
      await stopped(id, b);
      await until("its folders to go", () => !existsSync(b.path(id)));
      await server.client.answer(asking.id, (await server.pending(asking.id)).id, "That one.");
      expect(await server.ended(asking.id)).toMatchObject({ status: "completed", usage: { modelCalls: 2 } });
      expect(turnsOf(asking.of("root"))).toEqual([0, 0, 1]);
      expect([startsOf("frozen").length, startsOf("stale").length]).toEqual([1, 0]);

      await a.kill();
      await server.client.send(id, "Look again.");
      await server.until(id, ({ answer }) => answer === "Again.");
      expect(of("root")[4].last).toBe("other\n[exit code 0]");
      expect(await movesOf(id)).toEqual([hostOf(a), hostOf(b)]);
    });
  });

  describe("a host keeps its tasks", () => {
    test("through an outage of the database that is longer than its lease", async () => {
      const { id, of } = await server.submit({ root: [bash(held("outage")), "Done."] });
      await started("outage");
      await restart(a, settings(2 * LEASE_SECONDS));
      // Frozen, it is certain to be the last to come back, while the other is asked where the task belongs.
      await cluster.postgres.kill();
      b.server.child.kill("SIGSTOP");
      try {
        await sleep((LEASE_SECONDS + 1) * 1000);
        await cluster.postgres.start();
        await sleep(1000);
      } finally {
        b.server.child.kill("SIGCONT");
      }
      release("outage");
      await until("the next turn", () => of("root").length > 1);
      expect(of("root")[1].last).toBe("outage\n[exit code 0]");
      expect(await movesOf(id)).toEqual([]);
    });

    test("and attaches to their jobs, when its worker restarts within the lease", async () => {
      await Promise.all([a.kill(), b.kill()]);
      await restart(a, settings(600));
      const { id, of } = await server.submit({ root: [bash(held("restart")), "Done."] });
      await started("restart");
      await b.restart();
      await a.kill();
      await a.restart();
      release("restart");
      await server.ended(id);
      expect(of("root")[1].last).toBe("restart\n[exit code 0]");
      expect(await movesOf(id)).toEqual([]);
    });
  });

  describe("SIGTERM", () => {
    test("lets a command and a model call finish, and hands the tasks over long before the lease's end", async () => {
      await Promise.all([a.kill(), b.kill()]);
      const leaving = await cluster.worker({ toml: settings(600) });
      const reply = gate();
      const thinking = await server.submit({ root: [reply.opened.then(() => bash("echo next")), "Done."] });
      const { id, of } = await server.submit({
        root: [bash(`${held("drained")} | tee file`), bash("cat file"), "Done."],
      });
      await started("drained");
      await until("the request", () => thinking.of("root").length > 0);
      leaving.server.child.kill("SIGTERM");
      await b.restart();
      release("drained");
      reply.open();
      expect((await leaving.server.done).code).toBe(0);
      await Promise.all([server.ended(id), server.ended(thinking.id)]);
      expect(of("root")[2].results).toEqual(["drained\n[exit code 0]", "drained\n[exit code 0]"]);
      expect(turnsOf(thinking.of("root"))).toEqual([0, 1]);
      expect([await movesOf(id), await movesOf(thinking.id)]).toEqual([[hostOf(b)], [hostOf(b)]]);
    });

    test("has a server finish an open request, close its streams, and give up on work that takes too long", async () => {
      await b.kill();
      const leaving = await cluster.server({ worker: true, toml: settings(600, 2) });
      const { id, of } = await leaving.submit({ root: [bash(held("endless")), "Done."] });
      await started("endless");
      const stream = await leaving.fetch(`/v1/tasks/${id}/events`);
      const { readable, writable } = new TransformStream();
      const body = writable.getWriter();
      const request = leaving.fetch(`/v1/tasks/${id}/messages`, { method: "POST", body: readable, duplex: "half" });
      await body.write(Buffer.from('{"text": '));
      await leaving.client.get(id);
      leaving.server.child.kill("SIGTERM");
      await expect(stream.text()).rejects.toThrow("terminated");
      await body.write(Buffer.from('"Last words."}'));
      await body.close();
      expect((await request).ok).toBe(true);
      expect((await leaving.server.done).code).toBe(0);
      expect(await processesWith(join(leaving.home, "tasks", id, "jobs"))).toEqual([]);
      await b.restart();
      await server.ended(id);
      expect(of("root")[1].results[0]).toMatch(CUT_OFF);
      expect(of("root")[1].last).toContain("Last words.");
    });

    test("of every worker, as for an upgrade, moves nothing to the first that is back", async () => {
      const { id, of } = await server.submit({ root: [bash("export X=set"), ask("Which?"), bash("echo $X"), "Done."] });
      const item = await server.pending(id);
      b.server.child.kill("SIGTERM");
      await b.server.done;
      await server.client.answer(id, item.id, "That one.");
      await restart(a, settings(600));
      const workflow = (await server.temporal()).workflow.getHandle(id);
      await until("the first to be asked where the task belongs", async () =>
        (await workflow.describe()).raw.pendingActivities.some(
          ({ activityType, lastHeartbeatTime }) => activityType.name === "place" && lastHeartbeatTime,
        ),
      );
      await b.restart();
      await server.ended(id);
      expect([of("root")[3].last, await movesOf(id)]).toEqual(["set\n[exit code 0]", []]);
      await a.kill();
    });
  });

  test("a task whose workspace cannot be saved is told so, and does not complete until it is", async () => {
    const spoil = bash("rm -rf ../snapshots/drafts; mkdir -p ../snapshots; touch ../snapshots/drafts; echo 1 > made");
    const { id, of } = await server.submit({ root: [spoil, "Done.", bash("rm ../snapshots/drafts"), "Done now."] });
    expect(await server.ended(id)).toMatchObject({
      status: "blocked",
      reason: expect.stringContaining("The workspace could not be saved"),
    });
    expect(of("root")[1].last).toContain("could not be saved");
    await server.client.send(id, "Put it right.");
    await server.until(id, ({ status }) => status === "completed");
    expect(of("root")[3].last).not.toContain("could not be saved");
    expect(await (await server.fetch(`/v1/tasks/${id}/files/made`)).text()).toBe("1\n");
  });

  test("a host frees the folders of tasks that ended long ago, and their files come back for a follow-up", async () => {
    const done = await server.submit({ root: [bash("echo kept > kept"), "Done.", bash("cat kept"), "Again."] });
    const cancelled = await server.submit({
      root: [bash(`${held("late")} > late`, { background: true }), ask("Which?")],
    });
    const open = await server.submit({ root: [bash("true"), ask("Which?")] });
    await Promise.all([server.ended(done.id), server.pending(cancelled.id), server.pending(open.id)]);
    release("late");
    await stopped(cancelled.id, b);
    await server.client.cancel(cancelled.id);
    await server.ended(cancelled.id);
    await b.kill();
    await restart(b, settings(LEASE_SECONDS).replace("[cluster]", "[cluster]\nkeep_folders_hours = 0"));
    await until("the folders to go", () => [done, cancelled].every(({ id }) => !existsSync(b.path(id))));
    expect(existsSync(b.path(open.id))).toBe(true);
    expect(await (await server.fetch(`/v1/tasks/${cancelled.id}/files/late`)).text()).toBe("late\n");
    await server.client.send(done.id, "Look again.");
    await server.until(done.id, ({ answer }) => answer === "Again.");
    expect(done.of("root")[3].last).toBe("kept\n[exit code 0]");
  });

  test("a host stops the jobs of a task that is deleted on another machine", async () => {
    const { id } = await server.submit({ root: [bash(held("deleted"), { background: true }), ask("Which?")] });
    await Promise.all([started("deleted"), server.pending(id)]);
    await server.client.remove(id);
    await stopped(id, b);
    await until("its folder to go", () => !existsSync(b.path(id)));
  });
});
