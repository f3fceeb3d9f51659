import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { TaskQuery } from "@tenax/client";
import type { Task } from "@tenax/core/task";
import { api } from "../base/api";
import { POLL_MS } from "../base/queries";
import type { Filters } from "./filters";

/** A search may read every task. */
const SEARCH_POLL_MS = 5 * POLL_MS;
const NOTHING = { tasks: [], next: undefined };

/** How many tasks to ask for: with a pending item, blocked, and of any kind. */
type Sizes = Record<"pending" | "blocked" | "page", number>;

export interface TaskList {
  /** Those that wait for a person, whatever their age: with a pending item, and then the blocked. */
  urgent: Task[];
  /** The kinds of which there are more than `urgent` has. */
  overflows: ("needs_you" | "blocked")[];
  others: Task[];
  next?: string;
}

async function load({ status, ...filters }: Filters, sizes: Sizes, next?: string): Promise<TaskList> {
  const list = (query: TaskQuery) => api.list({ ...filters, ...query });
  const chosen = status === "needs_you" ? { pending: true } : { status: status && [status] };
  const [page, pending, blocked] = await Promise.all([
    list({ ...chosen, limit: sizes.page, next }),
    !next && (!status || status === "waiting") ? list({ pending: true, limit: sizes.pending }) : NOTHING,
    !next && !status ? list({ status: ["blocked"], limit: sizes.blocked }) : NOTHING,
  ]);
  // A task may have changed between the answers, and be in two.
  const urgent = new Map([...pending.tasks, ...blocked.tasks].map((task) => [task.id, task]));
  return {
    urgent: [...urgent.values()],
    overflows: (["needs_you", "blocked"] as const).filter((kind) => (kind === "blocked" ? blocked : pending).next),
    others: page.tasks.filter(({ id }) => !urgent.has(id)),
    next: page.next,
  };
}

export const useTaskList = (filters: Filters, sizes: Sizes, next?: string) =>
  useQuery({
    queryKey: ["tasks", filters, sizes, next],
    queryFn: () => load(filters, sizes, next),
    refetchInterval: filters.q ? SEARCH_POLL_MS : POLL_MS,
    placeholderData: keepPreviousData,
  });
