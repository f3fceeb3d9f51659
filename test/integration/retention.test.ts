import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect } from "vitest";
import { loadSettings } from "../../dist/settings/settings.js";
import { openHome } from "../../dist/tasks/open-home.js";
import { sweepRetention } from "../../dist/tasks/retention.js";
import { testAlone as test } from "../support/fixtures.js";
import { bytesUnder } from "../support/folders.js";
import { BACK_TO_FORMAT_7 } from "../support/old-journal.js";
import { ask, bash } from "../support/scripted-model.js";
import { ROOT, upload } from "../support/tenax.js";
import { until } from "../support/wait.js";

const MIB = 1024 ** 2;
const sizeOf = (path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const journalBytes = ({ home }) => sizeOf(join(home, "journal.db")) + sizeOf(join(home, "journal.db-wal"));
const taskBytes = ({ home }) => bytesUnder(join(home, "tasks"));
const picture = () => Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), randomBytes(2 * MIB)]);

function largeTask(tenax) {
  const root = [bash("head -c 4000000 /dev/urandom > data"), bash("head -c 4000000 /dev/urandom > data"), "Done."];
  return tenax.run({ root }, { files: [upload("a.png", picture()), upload("b.png", picture())] });
}

test("`tenax rm` frees the journal, images, snapshots and workspace, also in a journal of an earlier format", async ({
  tenax,
}) => {
  await tenax.start();
  const { id } = await largeTask(tenax);
  await tenax.kill();
  const file = new Database(join(tenax.home, "journal.db"));
  file.exec(`${BACK_TO_FORMAT_7}
    ${["entries", "inbox", "images"].map((table) => `alter table ${table} drop column after_event;`).join("")}
    drop table snapshots; drop table past_states; drop table unfinished; drop table sign_ins; drop table alerts;
    drop table memories; drop table memory_index; drop table trials; drop table evaluation_cases; drop table evaluations;
    update meta set value = '2' where name = 'version'; pragma auto_vacuum = none; vacuum`);
  file.close();
  await tenax.start();

  await expect(tenax.client.fork(id, { afterEvent: 3 })).rejects.toThrow("older than");
  const fork = await tenax.client.fork(id, {});
  expect([fork.status, fork.answer, sizeOf(tenax.path(fork.id, "data"))]).toEqual(["completed", "Done.", 4_000_000]);
  expect(journalBytes(tenax)).toBeGreaterThan(10 * MIB);
  expect(taskBytes(tenax)).toBeGreaterThan(24 * MIB);
  expect((await tenax.cli("rm", id, fork.id)).code).toBe(0);
  expect(journalBytes(tenax)).toBeLessThan(MIB / 2);
  expect(taskBytes(tenax)).toBe(0);
});

test("retention takes snapshots, and then tasks, but never of one that has not ended", async ({ tenax }) => {
  await tenax.start();
  const waiting = await tenax.submit({ root: [ask("Well?")] }, { files: [upload("a", "a")] });
  await tenax.pending(waiting.id);
  const { id } = await largeTask(tenax);
  const hasSnapshots = (task) => existsSync(join(tenax.home, "tasks", task, "snapshots"));
  const sweep = async (toml, isDone) => {
    writeFileSync(join(tenax.home, "tenax.toml"), `[retention]\n${toml}`);
    const home = await openHome(loadSettings(tenax.env), "file");
    const stop = new AbortController();
    const sweeping = sweepRetention({ home, tasks: tenax.client }, stop.signal);
    await until("the sweep", isDone).finally(() => stop.abort());
    await sweeping;
    await home.journal.close();
  };

  const before = taskBytes(tenax);
  await sweep("snapshots_days = 0.000001\ntasks_days = 30", () => !hasSnapshots(id));
  expect(before - taskBytes(tenax)).toBeGreaterThan(11 * MIB);
  await expect(tenax.client.fork(id, { afterEvent: 3 })).rejects.toThrow("retention");
  await sweep("tasks_days = 0.000001", async () => (await tenax.client.list()).tasks.length === 1);
  expect(journalBytes(tenax) + taskBytes(tenax)).toBeLessThan(MIB / 2);
  expect([(await tenax.client.get(waiting.id)).status, hasSnapshots(waiting.id)]).toEqual(["waiting", true]);
});

test("the folder of a task that a kill cut off goes at the next start, and no other does", async ({ tenax }) => {
  const making = (then) =>
    tenax.spawn([
      ...[process.execPath, "--input-type=module", "--eval"],
      `import { loadSettings } from "${ROOT}dist/settings/settings.js";
      import { createTask } from "${ROOT}dist/tasks/create.js";
      import { openHome } from "${ROOT}dist/tasks/open-home.js";
      const fill = ({ dirs }) => new Promise(() => process.stdout.write("made " + dirs.root + "\\n", () => ${then}));
      await createTask(await openHome(loadSettings(), "file"), { prompt: "Go." }, undefined, { fill });`,
    ]);
  const [, slow] = await making("setInterval(() => {}, 1000)").said(/made (.*)\n/);
  const [, cutOff] = /made (.*)\n/.exec((await making('process.kill(process.pid, "SIGKILL")').done).stdout);
  const ofAnotherJournal = join(tenax.home, "tasks", "000000000-00000");
  mkdirSync(ofAnotherJournal);
  expect(existsSync(cutOff)).toBe(true);
  await tenax.start();
  await until("the sweep", () => !existsSync(cutOff));
  expect([slow, ofAnotherJournal].map((path) => existsSync(path))).toEqual([true, true]);
});
