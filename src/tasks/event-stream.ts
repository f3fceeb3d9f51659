import { isGone } from "../core/errors.js";
import type { StreamedEvent } from "../core/events.js";
import { hasEnded } from "../core/task.js";
import type { Journal, News } from "../store/journal.js";

const PAGE = 200;
/** How soon a change by another process is seen. */
const POLL_MS = 250;
/** A viewer that falls this far behind misses live text, and no stored event. */
const MAX_BACKLOG = 5000;

/** The task's stored events after `lastId`, and then what happens, until it has ended or is deleted. */
export async function* streamEvents(
  journal: Journal,
  taskId: string,
  lastId: number,
  signal: AbortSignal,
): AsyncGenerator<StreamedEvent> {
  const backlog: News[] = [];
  let wake = () => {};
  const stopWatching = journal.watch(taskId, (news) => {
    if (backlog.length < MAX_BACKLOG) backlog.push(news);
    wake();
  });
  let sent = lastId;
  async function* storedUpTo(id: number): AsyncGenerator<StreamedEvent> {
    while (sent < id && !signal.aborted) {
      const page = await journal.events(taskId, sent, Math.min(PAGE, id - sent));
      if (page.length === 0) return;
      sent += page.length;
      yield* page;
    }
  }

  try {
    while (!signal.aborted) {
      const task = await journal.load(taskId);
      yield* storedUpTo(task.lastEvent);
      if (hasEnded(task.status)) return;
      if (backlog.length === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          setTimeout(resolve, POLL_MS).unref();
        });
      }
      for (let news = backlog.shift(); news !== undefined; news = backlog.shift()) {
        if (typeof news === "number") yield* storedUpTo(news);
        else yield { event: news };
      }
    }
  } catch (error) {
    if (!isGone(error)) throw error;
  } finally {
    stopWatching();
  }
}
