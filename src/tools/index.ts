import type { Settings } from "../settings/settings.js";
import { askHuman } from "./ask-human.js";
import { bash } from "./bash.js";
import { browserSource } from "./browser.js";
import { chart } from "./chart.js";
import { compare } from "./compare.js";
import { findTools } from "./find-tools.js";
import { job } from "./job.js";
import { McpSource } from "./mcp/source.js";
import { memoryTools } from "./memory.js";
import { planning } from "./planning.js";
import { pythonExecute } from "./python-execute.js";
import { searchHistory } from "./search-history.js";
import { SkillSource } from "./skills/source.js";
import { sleep } from "./sleep.js";
import { sql } from "./sql.js";
import { strReplaceEditor } from "./str-replace-editor.js";
import { terminate } from "./terminate.js";
import type { Tool, ToolSource } from "./tool.js";
import { webFetch } from "./web-fetch.js";
import { webSearch } from "./web-search.js";

/** Each tool's file is light. What is heavy is loaded by the call that needs it. */
export function builtInTools(settings: Settings): Tool[] {
  return [
    planning,
    bash,
    job,
    pythonExecute,
    strReplaceEditor,
    webSearch(settings),
    webFetch(),
    sql(settings.databases),
    chart(settings.databases),
    compare,
    ...memoryTools,
    findTools,
    searchHistory,
    sleep,
    askHuman,
    terminate,
  ];
}

/** Those of `[tools] modules`. It throws a `SetupError` for one that is broken. */
export async function ownTools(settings: Settings): Promise<Tool[]> {
  return settings.tools.length > 0 ? (await import("./own/load.js")).loadOwnTools(settings) : [];
}

export async function toolSources(settings: Settings): Promise<ToolSource[]> {
  return [browserSource(settings), new McpSource(settings), new SkillSource(settings)];
}
