// What the list of tasks shows is kept in the address, so that a reload, Back or a link has it.
import { queryOf } from "@tenax/client/transport";
import { TASK_STATUSES } from "@tenax/core/task";
import { useSearch } from "wouter/use-browser-location";

export const STATUS_CHOICES = ["needs_you", ...TASK_STATUSES] as const;

export interface Filters {
  q?: string;
  status?: (typeof STATUS_CHOICES)[number];
  label?: string[];
}

/** `pages` has the `next` of each page before this one. */
export function useFilters(): { filters: Filters; pages: string[] } {
  const search = new URLSearchParams(useSearch());
  const status = STATUS_CHOICES.find((each) => each === search.get("status"));
  return {
    filters: { q: search.get("q") || undefined, status, label: search.getAll("label") },
    pages: search.getAll("page"),
  };
}

export function addressOf(filters: Filters, pages: string[] = []): string {
  const search = queryOf({ ...filters, page: pages });
  return search.size > 0 ? `/tasks?${search}` : "/tasks";
}
