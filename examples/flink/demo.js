// Starts a real Flink with jobs that go wrong, for the `flink` agent to diagnose. See docs/flink-demo.md.
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { Argument, Option, program } from "commander";
import { parse } from "yaml";
import { onInterrupt } from "../../dist/cli/exit.js";
import { loadSettings } from "../../dist/settings/settings.js";
import { CASES, provoke } from "./cases.js";
import { Cluster } from "./cluster.js";
import { installFlink, installJdk, RELEASES } from "./install.js";
import { record } from "./record.js";

const SUITE = new URL("../../evals/flink/", import.meta.url);

program
  .name("npm run flink-demo --")
  .addArgument(new Argument("[FAULT...]", "default: all").choices(Object.keys(CASES)))
  .addOption(new Option("--flink <version>").choices(Object.keys(RELEASES)).default("1.20"))
  .option("--record", "record all cases anew for the tests and `tenax eval flink`, and stop")
  .parse();
const { flink: version, record: isRecording } = program.opts();
if (isRecording && program.args.length > 0) program.error("--record takes no FAULT: a recording holds them all.");
const names = program.args.length > 0 ? [...new Set(program.args)] : Object.keys(CASES);

let cluster;
try {
  const { cacheDir } = loadSettings(process.env);
  const jdk = await installJdk(cacheDir, console.log);
  cluster = new Cluster(await installFlink(cacheDir, version, console.log), jdk);
  await Promise.race([run(), onInterrupt()]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await cluster?.stop();
}
process.exit();

async function run() {
  console.log(`Starting Flink ${RELEASES[version]}...`);
  await provoke(cluster, names, console.log);
  if (isRecording) {
    const file = fileURLToPath(new URL(`recordings/${version}.json.gz`, SUITE));
    console.log("Recording...");
    await record(cluster, file);
    return console.log(`Wrote ${file}.`);
  }
  await printGuide();
  await cluster.failure();
}

async function printGuide() {
  const suite = parse(await readFile(new URL(`${version}.yaml`, SUITE), "utf8"), { merge: true });
  console.log(`\nReady. Flink's own page is at ${cluster.url}. Try these in another terminal:`);
  for (const name of names) {
    const { prompt, expect } = suite.find((each) => each.name === `${name}-${version}`);
    const { cause, operator } = expect.output;
    console.log(`\n  TENAX_FLINK_URL=${cluster.url} tenax run --agent flink "${prompt}"`);
    console.log(
      `  # ${name}, in the job ${CASES[name].job}. Right answer: ${cause}${operator ? ` at ${operator}` : ""}`,
    );
  }
  console.log("\nA Tenax server that is already running must be started again with that variable. Ctrl-C stops Flink.");
}
