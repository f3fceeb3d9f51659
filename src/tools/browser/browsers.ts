// The browsers that run: one for each thread that uses one, until it is idle or its task ends.
import { setTimeout as sleep } from "node:timers/promises";
import { Turns } from "../../computer/turns.js";
import { Workspace } from "../../computer/workspace.js";
import { objectOf, textOf, tryParseJson } from "../../core/json.js";
import type { Settings } from "../../settings/settings.js";
import type { Observation, ToolContext } from "../tool.js";
import { type Action, onlyLooks } from "./actions.js";
import { Chromium } from "./chromium.js";
import { place } from "./placement.js";
import { BrowserLost, Playwright } from "./playwright.js";
import { Session } from "./session.js";

/** A thread keeps the profile for this long after its last action, which is time to think of the next. */
const LEASE_MS = 60_000;

interface Held {
  taskId: string;
  thread: string;
  session: Session;
  /** Lets the task's box be closed. */
  letGo(): void;
  usedAt: number;
  idleTimer?: NodeJS.Timeout;
}

export class Browsers {
  private readonly held = new Map<string, Held>();
  private readonly turns = new Turns();
  private readonly chromium: Chromium;

  constructor(private readonly settings: Settings) {
    this.chromium = new Chromium(settings);
  }

  async perform(action: Action, context: ToolContext): Promise<Observation> {
    const { taskId, thread } = context.call;
    const { profile, cdpUrl } = this.settings.browser;
    // A profile can be open in one browser only, so threads take it in turn.
    const key = profile && !cdpUrl ? "profile" : `${taskId}/${thread}`;
    const isAnothers = (held?: Held) =>
      held && (held.taskId !== taskId || held.thread !== thread) && Date.now() - held.usedAt < LEASE_MS;
    while (this.turns.isTaken(key) || isAnothers(this.held.get(key)))
      await sleep(50, undefined, { signal: context.signal });
    return this.turns.take(key, async () => {
      context.signal.throwIfAborted();
      const known = this.held.get(key);
      const isOwn = known?.taskId === taskId && known.thread === thread && !known.session.server.isClosed;
      const notes = new Workspace(context.machine.dirs.root);
      const notePath = `.browser/${thread}/page.json`;
      const lastPage = async () =>
        textOf(objectOf(tryParseJson(String(await notes.read(notePath, 1e6).catch(() => "")))).url);
      if (context.isRepeat && !onlyLooks(action))
        return lost(
          "Outcome unknown: Tenax was interrupted during this action, and did not do it again.",
          await lastPage(),
        );
      if (!isOwn && action.action !== "open") {
        const url = await lastPage();
        return lost(
          url
            ? "This action was not done, because the browser was closed after a restart or a pause."
            : "No page is open.",
          url,
        );
      }
      const held = isOwn ? known : await this.start(key, context);
      clearTimeout(held.idleTimer);
      try {
        const observation = await held.session.perform(action, context);
        await notes.write(notePath, JSON.stringify(held.session.page));
        return observation;
      } catch (error) {
        if (!(error instanceof BrowserLost)) throw error;
        return lost(`The browser ${error.message}, and was closed. The action's outcome is unknown.`, await lastPage());
      } finally {
        held.usedAt = Date.now();
        const closeIfIdle = () => this.turns.isTaken(key) || this.turns.take(key, () => this.stop(key));
        held.idleTimer = setTimeout(closeIfIdle, this.settings.sandbox.idleSeconds * 1000).unref();
      }
    });
  }

  /** Those of one task, or all. */
  async close(taskId?: string): Promise<void> {
    const chosen = [...this.held].filter(([, held]) => taskId === undefined || held.taskId === taskId);
    await Promise.all(chosen.map(([key]) => this.stop(key)));
  }

  private async start(key: string, context: ToolContext): Promise<Held> {
    await this.stop(key);
    const { taskId, thread } = context.call;
    const placement = await place(context, thread, this.chromium);
    const server = await Playwright.start(placement.launch, context.signal);
    const held = {
      taskId,
      thread,
      usedAt: Date.now(),
      session: new Session(server, placement),
      letGo: context.boxes.hold(taskId),
    };
    this.held.set(key, held);
    // The tab that the user is looking at stays theirs.
    if (this.settings.browser.cdpUrl) await server.call("tabs", { action: "new" }, context.signal);
    return held;
  }

  private async stop(key: string): Promise<void> {
    const held = this.held.get(key);
    this.held.delete(key);
    clearTimeout(held?.idleTimer);
    await held?.session.server.close();
    held?.letGo();
  }
}

function lost(cause: string, url: string): Observation {
  return {
    isError: true,
    text: `${cause} ${url ? `You were on ${url}. Open it again, and look before you go on.` : "Open one first."}`,
  };
}
