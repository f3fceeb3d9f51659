import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pythonWith } from "./python.js";

/** A receiver of traces. `of` gives a task's spans so far, in the order in which they began. */
export async function startCollector() {
  const python = await pythonWith("opentelemetry-proto", "1.45.2");
  const child = spawn(python, [join(import.meta.dirname, "otlp_receiver.py")], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines = createInterface(child.stdout);
  const [port] = await once(lines, "line");
  const spans = [];
  lines.on("line", (line) => spans.push(JSON.parse(line)));
  return {
    url: `http://127.0.0.1:${port}`,
    of: (taskId) =>
      spans
        .filter(({ attributes }) => attributes["gen_ai.conversation.id"] === taskId)
        .sort((a, b) => a.start - b.start),
    stop: () => child.kill(),
  };
}
