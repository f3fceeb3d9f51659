// Runs Schemathesis against a Tenax that has something of everything. Arguments: its Python, examples an operation.
// Random addresses, commands and folders go into the requests, so this is started in a sandbox with no network.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bash, plan, ScriptedModel, terminate } from "./scripted-model.js";
import { Tenax, TOKEN } from "./tenax.js";

const [python, examples] = process.argv.slice(2);
const tenax = new Tenax(await ScriptedModel.start());
await tenax.start();

async function fuzz(config, ...flags) {
  writeFileSync(join(tenax.home, "schemathesis.toml"), config);
  const run = tenax.spawn(
    [
      ...[python, "-m", "schemathesis.cli", "run", `${tenax.url}/openapi.json`, "-H", `Authorization: Bearer ${TOKEN}`],
      // A request that fits the schema may still name an agent that does not exist.
      ...["--checks", "all", "--exclude-checks", "positive_data_acceptance"],
      ...["--seed", "1", "--max-examples", examples, "--generation-database", "none", "--no-shrink", "--no-color"],
      ...["--suppress-health-check", "all", "--warnings", "off", "--request-timeout", "60", ...flags],
    ],
    { cwd: tenax.home },
  );
  const { code, stdout, stderr } = await run.done;
  console.log(stdout, stderr);
  if (code !== 0) process.exitCode = 1;
}

try {
  const { id } = await tenax.run({
    root: [plan("Write it"), terminate("success", "Written.", { files: ["a.txt"] })],
    1: [bash("echo a > a.txt"), "Done."],
  });
  // First with a task that exists, since few generated requests would get past a 404.
  const real = `[parameters]\n"path.id" = "${id}"\n"path.stepId" = "1"`;
  await fuzz(
    real,
    "--include-path-regex",
    "^/v1/tasks/\\{id\\}",
    "--exclude-method",
    "DELETE",
    "--phases",
    "coverage,fuzzing",
  );
  await fuzz("");
} finally {
  if (process.exitCode) console.log(tenax.server.stderr.slice(-5000));
  await tenax.dispose();
  await tenax.model.stop();
}
