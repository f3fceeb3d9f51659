import { isGone } from "../core/errors.js";
import type { StreamedEvent } from "../core/events.js";
import { supersedes } from "../core/live-text.js";
import { hasEnded } from "../core/task.js";
import type { Journal } from "../store/journal.js";
import type { News } from "../store/viewers.js";

const PAGE = 200;
/** How soon a change by another process is seen. */
const POLL_MS = 250;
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
  async function* storedUpTo(id: number): AsyncGenerator<StreamedEvent[]> {
    while (sent < id && !signal.aborted) {
      const page = await journal.events(taskId, sent, Math.min(PAGE, id - sent));
      if (page.length === 0) return;
      sent += page.length;
      backlog = backlog.filter(
        (news) => typeof news === "number" || !page.some(({ event }) => supersedes(event, news)),
      );
      yield page;
    }
  }

  try {
    while (!signal.aborted) {
      const task = await journal.load(taskId);
      yield* storedUpTo(task.lastEvent);
      if (hasEnded(task.status) && !isOnScreen) return;
      if (backlog.length === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          setTimeout(resolve, POLL_MS).unref();
        });
      }
      for (let news = backlog.shift(); news !== undefined; news = backlog.shift()) {
        if (typeof news === "number") yield* storedUpTo(news);
        else yield [{ event: news }];
      }
    }
  } catch (error) {
    if (!isGone(error)) throw error;
  } finally {
    stopWatching();
  }
}
