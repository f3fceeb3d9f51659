import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Knowledge } from "../dist/knowledge/knowledge.js";
import { createLog } from "../dist/settings/log.js";
import { loadSettings } from "../dist/settings/settings.js";

/** A home's knowledge under these settings, with no server. */
export async function withKnowledge(home, toml, use) {
  writeFileSync(join(home, "tenax.toml"), toml);
  const same = (text) => text;
  const knowledge = new Knowledge(loadSettings({ TENAX_HOME: home }), same, createLog("silent", same));
  return use(knowledge).finally(() => knowledge.close());
}
