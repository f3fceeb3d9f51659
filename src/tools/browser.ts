import type { Settings } from "../settings/settings.js";
import { actionSchema, normalize, onlyLooks } from "./browser/actions.js";
import type { Browsers } from "./browser/browsers.js";
import { defineTool, type ToolSource } from "./tool.js";

/** Nothing of Playwright is loaded or started before the first call. */
export function browserSource(settings: Settings): ToolSource {
  let browsers: Promise<Browsers> | undefined;
  const tool = defineTool({
    name: "browser",
    description:
      "Use a real browser, for pages that need JavaScript, clicks or a login. Each action gives a snapshot of the page, in which elements have refs. Downloads go to the workspace.",
    schema: actionSchema,
    onDemand: true,
    replay: "attach",
    effect: (action) => (onlyLooks(action) ? "read" : "remote"),
    headline: ({ action, url, ref, text }) => [action, url ?? ref ?? text].filter(Boolean).join(" "),
    subject: ({ action, url }) => (action === "open" && url) || action,
    normalize,
    async run(action, context) {
      browsers ??= import("./browser/browsers.js").then(({ Browsers }) => new Browsers(settings));
      return (await browsers).perform(action, context);
    },
  });
  const listing = { tools: [tool], instructions: [], notices: [] };
  const close = async (taskId?: string) => (await browsers)?.close(taskId);
  return { list: async () => listing, release: close, close: () => close() };
}
