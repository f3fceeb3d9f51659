import { createInterface } from "node:readline";
import { mockSession } from "./mock.js";

const handle = mockSession(JSON.parse(process.argv[2] ?? "{}"));
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
createInterface(process.stdin).on("line", (line) =>
  handle(JSON.parse(line), (message) => process.stdout.write(`${JSON.stringify(message)}\n`)),
);
