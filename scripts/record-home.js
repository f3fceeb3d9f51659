// Records a home that was killed at work, for the upgrade test. With a path, it is written by the Tenax built there.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setup } from "../test/support/global-setup.js";
import { scriptsOf, TESTIMONY } from "../test/support/kept-home.js";
import { ScriptedModel, silence } from "../test/support/scripted-model.js";
import { ROOT, Tenax, tempDir } from "../test/support/tenax.js";
import { until } from "../test/support/wait.js";

const checkout = resolve(process.argv[2] ?? ROOT);
const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
const model = await ScriptedModel.start();
await setup();
// Shells keep their variables in the home, and these say nothing of this machine.
const user = tempDir();
const env = { PATH: "/usr/bin:/bin", HOME: user, TENAX_CACHE: user };
const tenax = new Tenax(model, { env, toml: "[limits]\nturns_per_run = 4\n" });
tenax.command = (args) => tenax.spawn([process.execPath, join(checkout, "bin/tenax.js"), ...args]);
const unlessTooOld = (error) => {
  if (error.status !== 404) throw error;
};

try {
  const { client } = await tenax.start();
  const scripts = scriptsOf(model, silence);
  const ids = {};
  for (const [name, { prompt }] of Object.entries(scripts)) ids[name] = (await client.create({ prompt })).id;
  await tenax.ended(ids.ended);
  await tenax.pending(ids.asking);
  await until("the request", () => scripts.thinking.requests.length > 1);

  const schedule = await client.createSchedule({ every: "1d", task: { prompt: "Sweep." } }).catch(unlessTooOld);
  const testimony = {
    ids,
    task: await client.get(ids.ended),
    events: await tenax.events(ids.ended),
    schedule: schedule && (await client.controlSchedule(schedule.id, "pause")),
    memory: await client.memories.add({ text: "The kettle is on the left." }).catch(unlessTooOld),
    document: await client.knowledge.add({ title: "Kettles", text: "Descale with vinegar." }).catch(unlessTooOld),
  };
  await tenax.kill();
  writeFileSync(join(tenax.home, TESTIMONY), JSON.stringify(testimony));
  const folder = join(ROOT, "test/fixtures/homes");
  mkdirSync(folder, { recursive: true });
  // These keep room free on the disk, name processes, or copy the machine's certificates.
  const leftOut = ["reserve", "server.json", "temporal.json", "boxes"].map((name) => `--exclude=./${name}`);
  execFileSync("tar", [
    "-czf",
    join(folder, `${version}.tar.gz`),
    "--numeric-owner",
    ...leftOut,
    "-C",
    tenax.home,
    ".",
  ]);
  console.log(`Recorded a home of ${version}.`);
} finally {
  await tenax.dispose();
  await model.stop();
  rmSync(user, { recursive: true });
}
