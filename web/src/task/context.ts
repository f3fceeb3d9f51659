// What the parts of a task's screen read. Each hook draws its component again only for its own kind of news.
import { useMediaQuery } from "@mantine/hooks";
import type { Delta } from "@tenax/core/live-text";
import type { Task } from "@tenax/core/task";
import { createContext, use } from "react";
import { navigate, useSearch } from "wouter/use-browser-location";
import { useStore } from "../base/store";
import type { TaskFeed } from "./feed";
import type { Timeline } from "./timeline";

export const FeedContext = createContext<TaskFeed | undefined>(undefined);

function given<T>(value: T | undefined): T {
  if (!value) throw new Error("This belongs inside a task's screen, once the task is loaded.");
  return value;
}

export const useFeed = (): TaskFeed => given(use(FeedContext));
export const useTask = (): Task => given(useStore(useFeed().task));
export const useTimeline = (): Timeline => useStore(useFeed().timeline);
/** It changes many times a second, so only a small component should read it. */
export const useLive = (): Delta[] => useStore(useFeed().live);

/** Whether there is room for a pane beside the conversation. screen.module.css has the same width. */
export const useIsSideBySide = (): boolean =>
  useMediaQuery("(min-width: 64em)", true, { getInitialValueInEffect: false });

export const PANES = ["computer", "plan", "files"] as const;
export type Pane = (typeof PANES)[number];

/** What is being looked at. It is kept in the address, so that a reload or a link has it. */
export interface View {
  /** Beside the conversation or, on a phone, in its place. */
  pane?: Pane;
  /** The id of the call that the computer stays on. Without one it follows the work. */
  call?: string;
  /** The path that the files pane shows. */
  file?: string;
  /** The conversation shows only this step. */
  step?: string;
}

export function useView(): View {
  const search = new URLSearchParams(useSearch());
  const [call, file, step] = ["call", "file", "step"].map((name) => search.get(name) ?? undefined);
  return { pane: PANES.find((pane) => pane === search.get("pane")), call, file, step };
}

/** Changes the parts that are named, and clears those given as undefined. */
export function show(changes: View): void {
  const search = new URLSearchParams(location.search);
  // On a phone, Back then leads from a pane to the conversation.
  const opensPane = changes.pane !== undefined && !search.has("pane");
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) search.delete(name);
    else search.set(name, value);
  }
  navigate(`${location.pathname}${search.size > 0 ? `?${search}` : ""}`, { replace: !opensPane });
}
