export { type RunningServer, type StartOptions, startServer } from "./app.js";
export * from "./client.js";
export { SetupError } from "./core/errors.js";
export { defineTool, type Tool, type ToolContext } from "./library/tool.js";
export { loadSettings, type Settings } from "./settings/settings.js";
