// Homes that earlier versions wrote, and were killed in. `npm run record-home` adds to these.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { VERSION } from "../../src/settings/version.js";
import { scriptsOf, TESTIMONY } from "../support/kept-home.js";
import { ScriptedModel } from "../support/scripted-model.js";
import { ROOT, Tenax } from "../support/tenax.js";

const folder = join(ROOT, "test/fixtures/homes");

test("this version has its home and its histories", () => {
  expect(readdirSync(folder)).toContain(`${VERSION}.tar.gz`);
  expect(readdirSync(join(folder, "../histories"))).toContain(`${VERSION}.json.gz`);
});

test.each(readdirSync(folder))("the home in %s opens whole, and its tasks finish", async (name) => {
  const model = await ScriptedModel.start();
  const tenax = new Tenax(model);
  onTestFinished(() => Promise.all([tenax.dispose(), model.stop()]));
  execFileSync("tar", ["-xzf", join(folder, name), "--no-same-owner", "-C", tenax.home]);
  const { ids, task, events, schedule, memory, document } = JSON.parse(
    readFileSync(join(tenax.home, TESTIMONY), "utf8"),
  );
  const scripts = scriptsOf(model, "Counted.");
  const { client } = await tenax.start();

  const { temporalUrl: _itsPortDiffers, ...stored } = task;
  expect(await client.get(ids.ended)).toMatchObject(stored);
  expect(await tenax.events(ids.ended)).toMatchObject(events);
  expect((await client.listSchedules()).schedules).toMatchObject(schedule ? [schedule] : []);
  if (memory) expect(await client.memories.get(memory.id)).toMatchObject(memory);
  if (document) expect(JSON.stringify(await client.knowledge.search({ q: "descale" }))).toContain(document.id);

  await client.answer(ids.asking, (await tenax.pending(ids.asking)).id, "Teal");
  await client.send(ids.ended, "Add more.");
  const outcomeOf = async (name) => {
    const { status, answer } = await tenax.ended(ids[name]);
    return [status, answer, tenax.read(ids[name], "log"), scripts[name].of("root").map(({ turn }) => turn)];
  };
  expect(await outcomeOf("asking")).toEqual(["completed", "Painted.", "sanded\nTeal\n", [1]]);
  expect(await outcomeOf("thinking")).toEqual(["completed", "Counted.", "counted\n", [1]]);
  expect(await outcomeOf("ended")).toEqual(["completed", "Added.", "报告\nmore\n", [2, 3]]);
});
