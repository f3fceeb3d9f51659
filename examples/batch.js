// Sorts reviews, one a line, with a task for each:  node examples/batch.js reviews.txt > sorted.jsonl
// It needs a running `tenax serve`. Stop it or the server at any time and run it again: no review is done twice.
// To give up: tenax cancel --label batch:reviews.txt
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSettings, TenaxClient } from "tenax";

const [file] = process.argv.slice(2);
const { server, home } = loadSettings();
const client = new TenaxClient({
  url: server.url ?? home.readNote("server").url,
  token: server.token ?? home.read("token"),
});

const outputSchema = {
  type: "object",
  properties: { mood: { enum: ["happy", "neutral", "angry"] }, topic: { type: "string" } },
  required: ["mood", "topic"],
};
const batch = basename(file);
const ids = [];
for (const [line, review] of readFileSync(file, "utf8").trim().split(/\r?\n/).entries()) {
  const task = {
    prompt: `Give the mood and the topic of this review: ${review}`,
    mode: "direct",
    network: "none",
    outputSchema,
    labels: { batch },
    webhook: process.env.WEBHOOK,
  };
  const idempotencyKey = createHash("sha256").update(`${batch} ${line} ${review}`).digest("hex");
  ids.push((await client.create(task, { idempotencyKey })).id);
}

const unfinished = { label: [`batch:${batch}`], status: ["queued", "running", "waiting"], limit: 1 };
while ((await client.list(unfinished)).tasks.length > 0) await sleep(1000);
for (const id of ids) {
  const { status, output, reason } = await client.get(id);
  console.log(JSON.stringify({ id, status, output, reason }));
}
