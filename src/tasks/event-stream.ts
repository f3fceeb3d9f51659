import { setTimeout as sleep } from "node:timers/promises";
import { isGone, isOutage } from "../core/errors.js";
import type { StoredEvent, StreamedEvent } from "../core/events.js";
import { supersedes } from "../core/live-text.js";
import { hasEnded } from "../core/task.js";
import type { Journal } from "../store/journal.js";
import type { News } from "../store/viewers.js";

const PAGE = 200;
/** How soon a change by another process is seen. */
const POLL_MS = 250;
/** In a cluster the others tell of their changes, and this finds those whose telling was lost. */
const SHARED_POLL_MS = 1000;
const LATEST = 20;
/** A viewer that falls this far behind misses live text, and no stored event. */
const MAX_BACKLOG = 5000;

export interface Following {
  /** The id of the last stored event that the viewer has. */
  after: number;
  signal: AbortSignal;
  /** For a page that shows the task: it is given the live text so far, and is not let go when the task ends. */
  isOnScreen?: boolean;
}

/** The task's stored events and then what happens, in batches, until it has ended or is deleted. */
export async function* streamEvents(
  journal: Journal,
  taskId: string,
  { after, signal, isOnScreen }: Following,
): AsyncGenerator<StreamedEvent[]> {
  let backlog: News[] = isOnScreen ? journal.liveText(taskId) : [];
  let wake = () => {};
  const stopWatching = journal.watch(taskId, (news) => {
    if (backlog.length < MAX_BACKLOG) backlog.push(news);
    wake();
  });
  let sent = after;
  /** Live text from another machine can arrive after the event that replaces it. */
  let latest: StoredEvent[] | undefined = journal.isShared && after > 0 ? undefined : [];
  const isCurrent = (news: News, events: StoredEvent[] = []) =>
    typeof news === "number" || !events.some(({ event }) => supersedes(event, news));
  async function* storedUpTo(id: number): AsyncGenerator<StreamedEvent[]> {
    while (sent < id && !signal.aborted) {
      const page = await journal.events(taskId, sent, Math.min(PAGE, id - sent));
      if (page.length === 0) return;
      sent += page.length;
      backlog = backlog.filter((news) => isCurrent(news, page));
      if (journal.isShared) latest = [...(latest ?? []), ...page].slice(-LATEST);
      yield page;
    }
  }

  /** Until something is stored, or it is time to look. */
  async function* follow(): AsyncGenerator<StreamedEvent[]> {
    const lookAt = Date.now() + (journal.isShared ? SHARED_POLL_MS : POLL_MS);
    for (let hasChanged = false; !hasChanged && !signal.aborted && Date.now() < lookAt; ) {
      if (backlog.length === 0) {
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, lookAt - Date.now()).unref();
          wake = () => resolve(clearTimeout(timer));
        });
      }
      for (let news = backlog.shift(); news !== undefined; news = backlog.shift()) {
        hasChanged ||= typeof news === "number";
        if (typeof news === "number") yield* storedUpTo(news);
        else if (isCurrent(news, latest)) yield [{ event: news }];
      }
    }
  }

  try {
    while (!signal.aborted) {
      try {
        latest ??= await journal.findEvents(taskId, { before: after + 1, limit: LATEST });
        const task = await journal.load(taskId);
        yield* storedUpTo(task.lastEvent);
        if (hasEnded(task.status) && !isOnScreen) return;
        yield* follow();
      } catch (error) {
        if (isGone(error)) return;
        if (!isOutage(error)) throw error;
        await sleep(SHARED_POLL_MS, undefined, { signal }).catch(() => {});
      }
    }
  } finally {
    stopWatching();
  }
}
