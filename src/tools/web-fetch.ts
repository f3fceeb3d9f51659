import { z } from "zod";
import { sha256 } from "../computer/hash.js";
import { Refusal } from "../core/errors.js";
import { count } from "../core/text.js";
import { keepText, keptText, splitText } from "./long-text.js";
import { defineTool, type Tool } from "./tool.js";
import { type FetchLimits, LIMITS, readUrl, saveUrl } from "./web/fetch.js";

const FOOTER_CHARS = 200;
const NOT_READ = "You have not read it. To read a page, leave saveAs out.";

const schema = z.object({
  url: z.string().trim().min(1).max(8000),
  page: z.int().positive().optional().describe("of a long text"),
  headers: z.record(z.string(), z.string()).optional(),
  saveAs: z.string().optional().describe("a workspace path: save the raw bytes there, and read nothing"),
});

export function webFetch(limits: FetchLimits = LIMITS): Tool {
  return defineTool({
    name: "web_fetch",
    description:
      "Read a web page as Markdown, or JSON, text, a document or an image, by GET. It runs no JavaScript, and reads no file of the workspace.",
    schema,
    needs: "host",
    replay: "safe",
    effect: ({ saveAs }) => (saveAs ? "edit" : "read"),
    headline: ({ url }) => url,
    // Models fill the arguments that they do not use with empty values, and leave out the scheme.
    normalize: ({ url, page, headers, saveAs, ...others }) => ({
      ...others,
      url: typeof url === "string" ? withScheme(url.trim()) : url,
      page: page || undefined,
      headers: headers || undefined,
      saveAs: saveAs || undefined,
    }),
    async run({ url, page = 1, headers = {}, saveAs }, context) {
      const { machine, call, maxChars } = context;
      if (saveAs) return { text: `${await saveUrl({ url, headers, limits }, saveAs, context)} ${NOT_READ}` };
      // The first page is always new. The others come from its copy, so that they fit together.
      const copy = `.tenax/web/${sha256(`${call.thread} ${url}`).slice(0, 16)}.md`;
      const kept = page > 1 ? await keptText(machine.workspace, copy) : undefined;
      const read = kept === undefined ? await readUrl({ url, headers, limits }, context) : { text: kept };
      const pages = splitText(read.text, maxChars - FOOTER_CHARS);
      const text = pages[page - 1];
      const needsCopy = pages.length > 1 || (await machine.workspace.stat(copy).catch(() => undefined));
      const isKept = kept !== undefined || (needsCopy && (await keepText(machine.workspace, copy, read.text)));
      if (text === undefined)
        throw new Refusal("invalid", `There is no page ${page}: the text has ${count(pages.length, "page")}.`);
      if (pages.length === 1) return read;
      const next = page < pages.length ? ` Go on with page: ${page + 1}.` : "";
      return {
        ...read,
        text: `${text.trimEnd()}\n\n[Page ${page} of ${pages.length}.${next}${isKept ? ` The whole is in ${copy}` : ""}]`,
      };
    },
  });
}

/** An address with a port of its own, or with no name, is most often a plain server. */
function withScheme(url: string): string {
  const [, host, port] = /^(?:\/\/)?(localhost|[\w-]+(?:\.[\w-]+)+)(:\d+)?(?:[/?#]|$)/.exec(url) ?? [];
  if (!host) return url;
  const isPlain = port ? !port.endsWith("443") : /^(localhost|[\d.]+)$/.test(host);
  return url.replace(/^(\/\/)?/, isPlain ? "http://" : "https://");
}
