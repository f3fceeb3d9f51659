import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { BUILD, INSTALL, markCurrent, root } from "./stamps.js";

rmSync(join(root, "dist"), { recursive: true, force: true });
for (const [program, ...args] of [["tsc"], ["vite", "build", "web"]]) {
  const { status } = spawnSync(join(root, "node_modules/.bin", program), args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// Bundling takes seconds, so it happens here and not each time a worker starts.
const { code } = await bundleWorkflowCode({
  workflowsPath: join(root, "dist/workflows/index.js"),
  logger: new DefaultLogger("WARN"),
});
writeFileSync(join(root, "dist/workflow-bundle.js"), code);
markCurrent(BUILD);
if (["ci", "install"].includes(process.env.npm_command)) markCurrent(INSTALL);
