// One thread's browser: it carries out an action, and then looks at the page.

import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { troublesSince } from "../../computer/gateway/client.js";
import { callKey } from "../../core/entries.js";
import { Refusal } from "../../core/errors.js";
import { destinationOf, isLoopbackName } from "../../core/hosts.js";
import { type JsonObject, textOf, tryParseJson } from "../../core/json.js";
import { createRedactor } from "../../core/secrets.js";
import { clip, count, oneLine, paragraphs } from "../../core/text.js";
import { Blocked } from "../../network/egress.js";
import { fillSecrets, isBound, mentionsSecret } from "../../network/secrets.js";
import type { Observation, ToolContext } from "../tool.js";
import type { Action } from "./actions.js";
import { handOver, keepDownload } from "./files.js";
import { isSeenByPeople, type Placement } from "./placement.js";
import type { Answer, Playwright } from "./playwright.js";
import { condense, inParts, wallIn } from "./snapshot.js";

const MAX_WAIT_SECONDS = 30;
const DOWNLOAD_WAIT_MS = 120_000;
const MAX_MATCHES = 100;

export interface Page {
  url: string;
  title: string;
}

export class Session {
  page: Page = { url: "about:blank", title: "" };
  private snapshot = "";
  private downloadsUnderWay = 0;
  private news: string[] = [];
  private holdsSecret = false;
  private readonly askedAbout = new Set<string>();

  constructor(
    readonly server: Playwright,
    private readonly placement: Placement,
  ) {}

  async perform(action: Action, context: ToolContext): Promise<Observation> {
    const startedAt = Date.now();
    this.news = [];
    const isTurningPages = action.action === "read" && (action.number ?? 1) > 1 && this.snapshot !== "";
    const done = await this.act(action, context);
    const error = done?.sections.get("Error");
    if (error && /Target (page, context or browser has been closed|crashed)|Page crashed/.test(error))
      await this.server.close();
    const troubles = error ? troublesSince(this.placement.boxDir, startedAt).slice(-3) : [];
    const fault = error && paragraphs(describeError(error), ...troubles);
    // What is left on the screen is the last page, or Chromium's own words about the error.
    if (fault && (action.action === "open" || this.server.isClosed)) return { text: fault, isError: true };

    let seen = isTurningPages ? undefined : await this.look(context);
    const wall = seen && wallIn(this.snapshot, this.page.url);
    if (wall && (await this.askAbout(wall, context))) seen = await this.look(context);
    const picture = seen && !seen.sections.has("Modal state") ? await this.photograph(context) : undefined;
    const result = action.action === "evaluate" && done?.sections.get("Result");
    const head = paragraphs(
      fault,
      result && `Result: ${await context.fit(result, context.maxChars / 2)}`,
      ...this.news,
      this.describePage(seen),
    );
    return {
      text: paragraphs(head, !result && this.partOf(action, context.maxChars - 1200)),
      isError: Boolean(fault) || Number(/HTTP status: (\d+)/.exec(seen?.sections.get("Page") ?? "")?.[1]) >= 400,
      opened: seen && [this.page.url],
      screenshot: picture?.name,
      images: picture && action.action === "screenshot" ? [picture] : undefined,
    };
  }

  private async act(
    { action, url, ref, text, submit, number }: Action,
    context: ToolContext,
  ): Promise<Answer | undefined> {
    const needed = <T>(value: T | undefined, name: string): T => {
      if (value === undefined) throw new Refusal("invalid", `${action} needs ${name}.`);
      return value;
    };
    const target = () => needed(ref, "ref").replace(/^\[?ref=(\w+)\]?$/, "$1");
    const call = (tool: string, args: JsonObject = {}) => this.call(tool, args, context);
    switch (action) {
      case "open":
        return call("navigate", { url: await this.addressOf(needed(url, "url"), context) });
      case "click":
      case "hover":
        return call(action, { target: target() });
      case "type":
        return call("type", {
          target: target(),
          text: await this.withSecrets(needed(text, "text"), target(), context),
          submit,
        });
      case "select":
        return call("select_option", { target: target(), values: [needed(text, "text")] });
      case "press":
        return call("press_key", { key: needed(text, "text") });
      case "back":
        return call("navigate_back");
      case "wait":
        return call("wait_for", text ? { text } : { time: Math.min(number || 1, MAX_WAIT_SECONDS) });
      case "tab":
        return call("tabs", { action: "select", index: needed(number, "number") });
      case "dialog":
        return call("handle_dialog", { accept: text !== "dismiss", promptText: text === "accept" ? undefined : text });
      case "upload":
        return call("file_upload", {
          paths: text ? [await handOver(context.machine.workspace, text, this.placement.desk)] : undefined,
        });
      case "evaluate":
        if (this.holdsSecret)
          throw new Refusal("conflict", "Scripts cannot be run in a browser that was given a secret.");
        return call("evaluate", { function: asFunction(needed(text, "text")) });
      case "read":
      case "screenshot":
        return undefined;
    }
  }

  /** Every answer may tell of a new page or of downloads. */
  private async call(tool: string, args: JsonObject, context: ToolContext): Promise<Answer> {
    const answer = await this.server.call(tool, args, context.signal);
    // Masked before anything is cut or searched, because a part of a value could no longer be recognized.
    const redact = createRedactor(context.egress.policy.secrets.map(({ value }) => value));
    for (const [heading, text] of answer.sections) answer.sections.set(heading, redact(text));
    const [, url, title = ""] =
      /^- Page URL: (.*)(?:\n- Page Title: (.*))?/.exec(answer.sections.get("Page") ?? "") ?? [];
    if (url) this.page = { url, title: clip(title, 200) };
    for (const line of answer.sections.get("Events")?.split("\n") ?? []) {
      if (line.startsWith("- Downloading file ")) this.downloadsUnderWay++;
      const path = /^- Downloaded file .* to "(.*)"$/.exec(line)?.[1];
      if (!path) continue;
      this.downloadsUnderWay = Math.max(0, this.downloadsUnderWay - 1);
      this.news.push(await keepDownload(context.machine.workspace, basename(path), this.placement.desk));
    }
    return answer;
  }

  private async look(context: ToolContext): Promise<Answer> {
    const deadline = Date.now() + DOWNLOAD_WAIT_MS;
    let seen = await this.call("snapshot", {}, context);
    while (this.downloadsUnderWay > 0 && Date.now() < deadline) {
      await sleep(300, undefined, { signal: context.signal });
      seen = await this.call("snapshot", {}, context);
    }
    if (this.downloadsUnderWay > 0) this.news.push("A download has not finished. Wait, or get it with web_fetch.");
    this.downloadsUnderWay = 0;
    this.snapshot = "";
    await this.requireOpen(this.page.url, context);
    this.snapshot = condense(seen.sections.get("Snapshot") ?? "");
    return seen;
  }

  private async addressOf(given: string, context: ToolContext): Promise<string> {
    const { workspace } = this.placement;
    const path = given.replace(/^file:\/\//, "");
    const file = /^https?:/i.test(given)
      ? undefined
      : await context.machine.workspace.stat(path).catch(() => undefined);
    if (file && workspace) return `file://${workspace}/${file.path.split("/").map(encodeURIComponent).join("/")}`;
    if (file) throw new Refusal("invalid", "This browser runs outside the sandbox, and opens no files.");
    const whole = /^[a-z][\w+.-]*:(?!\d)/i.test(given)
      ? given
      : `${isLoopbackName(given.split(/[:/]/)[0] ?? "") ? "http" : "https"}://${given}`;
    if (!/^https?:/i.test(whole) || !URL.canParse(whole))
      throw new Refusal(
        "invalid",
        `${JSON.stringify(clip(given, 200))} is neither an http or https address nor a file in the workspace.`,
      );
    await this.requireOpen(whole, context);
    this.holdsSecret ||= mentionsSecret(whole);
    return fillSecrets(whole, context.egress.policy.secrets, destinationOf(new URL(whole)), encodeURIComponent);
  }

  /** The user's own browser is not behind the gateway, so at least nothing closed is opened or read in it. */
  private async requireOpen(url: string, { boxes, egress }: ToolContext): Promise<void> {
    if (!boxes.settings.browser.cdpUrl || /^(about|chrome-error):/.test(url)) return;
    if (!/^https?:/.test(url)) throw new Blocked("Only web pages can be read in the user's browser.");
    await egress.check(destinationOf(new URL(url)));
  }

  /** Both the page and the field's own frame must be on a host that the secret is bound to. */
  private async withSecrets(text: string, target: string, context: ToolContext): Promise<string> {
    if (!mentionsSecret(text)) return text;
    const { sections } = await this.call("evaluate", { target, function: "(field) => location.href" }, context);
    const frame = textOf(tryParseJson(sections.get("Result") ?? ""));
    if (!frame) throw new Refusal("invalid", describeError(sections.get("Error") ?? "The field was not found."));
    const fill = (url: string) => fillSecrets(text, context.egress.policy.secrets, destinationOf(new URL(url)));
    fill(this.page.url);
    const filled = fill(frame);
    this.holdsSecret = true;
    return filled;
  }

  /** True if a person was asked, who may have changed the page. */
  private async askAbout(wall: string, context: ToolContext): Promise<boolean> {
    const url = new URL(this.page.url);
    const hasSecret = context.egress.policy.secrets.some((secret) => isBound(secret, destinationOf(url)));
    if ((wall === "a login" && hasSecret) || this.askedAbout.has(`${wall} ${url.origin}`)) return false;
    this.askedAbout.add(`${wall} ${url.origin}`);
    if (!isSeenByPeople(context.boxes.settings.browser)) {
      const never = wall === "a login" ? "Do not guess a password." : "Do not try to solve it.";
      this.news.push(
        `This page has ${wall}. ${never} Use what the user gave you or another source, or else call ask_human.`,
      );
      return false;
    }
    const answer = await context.askPerson(
      `The browser is at ${wall} on ${url.origin}. Please deal with it in the browser's window and answer "done", or say what to do instead.`,
    );
    this.news.push(`The page had ${wall}, so the user was asked to deal with it. They answered: ${answer}`);
    return true;
  }

  private async photograph(context: ToolContext) {
    const { root, folder } = this.placement.desk;
    const { image: bytes, sections } = await this.call("take_screenshot", { type: "jpeg" }, context);
    if (!bytes) return undefined;
    const own = /\(out\/([^)/]+)\)/.exec(sections.get("Result") ?? "")?.[1];
    if (own) await root.remove(`${folder}/out/${own}`);
    const name = `.tenax/screenshots/${callKey(context.call)}.jpg`;
    await context.machine.workspace.write(name, bytes);
    return { name, mediaType: "image/jpeg" as const, bytes };
  }

  private describePage(seen: Answer | undefined): string {
    const status = /^- (HTTP status: .*)/m.exec(seen?.sections.get("Page") ?? "")?.[1];
    const tabs = seen?.sections.get("Open tabs");
    const modal = seen?.sections
      .get("Modal state")
      ?.replace("browser_handle_dialog", "the action dialog")
      .replace("browser_file_upload", "the action upload");
    const lines = [
      `Page: ${this.page.title || "(no title)"} <${clip(this.page.url, 300)}>`,
      status,
      tabs && `Tabs:\n${clip(tabs, 500)}`,
      modal && clip(modal, 500),
    ];
    return lines.filter(Boolean).join("\n");
  }

  private partOf({ action, text, number }: Action, room: number): string {
    const parts = inParts(this.snapshot, Math.max(room, 600));
    if (action === "read" && text) {
      const lines = parts.flatMap((part, index) =>
        part.split("\n").map((line) => `[part ${index + 1}] ${line.trim()}`),
      );
      const found = lines.filter((line) => line.toLowerCase().includes(text.toLowerCase(), line.indexOf("]")));
      return clip([`${count(found.length, "line")} with that text.`, ...found.slice(0, MAX_MATCHES)].join("\n"), room);
    }
    const wanted = action === "read" ? Math.max(Math.floor(number ?? 1), 1) : 1;
    if (wanted > Math.max(parts.length, 1)) return `The page has only ${count(parts.length, "part")}.`;
    const more =
      wanted < parts.length ? ` Go on with read and number ${wanted + 1}, or search with read and text.` : "";
    return paragraphs(parts[wanted - 1], parts.length > 1 && `[Part ${wanted} of ${parts.length}.${more}]`);
  }
}

/** Without the colours and the command line that Playwright puts in its log. */
function describeError(text: string): string {
  const lines = stripVTControlCharacters(text)
    .split("\n")
    .filter((line) => !/^\s*(- )?<launch/.test(line));
  return oneLine(lines.join(" ").replace(/^(Error: )+(\w+\.\w+: )?/, ""), 700);
}

/** Playwright takes a function or an expression, and models also write a function's body. */
function asFunction(script: string): string {
  const isFunction = /^\s*(async\s+)?(function\b|\(|\w+\s*=>)/.test(script);
  return !isFunction && /(^|[;}\n])\s*return\b/.test(script) ? `async () => { ${script}\n}` : script;
}
