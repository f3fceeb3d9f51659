// What the computer's pane needs to know to choose what it shows.
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState, useSyncExternalStore } from "react";
import { useFeed, useTask, useTimeline } from "../task/context";
import type { Action } from "../task/timeline";
import { actionToFollow, shownActions } from "./follow";

/** A result stays in view this long before another step's action takes its place. */
const LINGER_MS = 1500;

export function useFollowed(actions: Action[]): Action | undefined {
  const { pending, plan } = useTask();
  const [shownId, setShownId] = useState<string>();
  const shown = useTimeline().actions.get(shownId ?? "");
  const wanted = actionToFollow(actions, pending, shown);
  const goesOn = plan?.steps.some(({ id, status }) => id === shown?.step && status === "in_progress");
  const lingers = Boolean(goesOn) && wanted?.step !== shown?.step;
  if (!lingers && wanted?.call.id !== shownId) setShownId(wanted?.call.id);
  useEffect(() => {
    if (!lingers) return;
    const timer = setTimeout(() => setShownId(undefined), LINGER_MS);
    return () => clearTimeout(timer);
  }, [lingers]);
  return lingers ? shown : wanted;
}

/** The id of live output that belongs to no call, as a check's does. The output itself draws nothing again. */
export function useOutputWithoutCall(): string | undefined {
  const { live } = useFeed();
  const { actions } = useTimeline();
  return useSyncExternalStore(
    live.subscribe,
    () => live.get().find(({ data }) => data.kind === "output" && !actions.has(data.id))?.data.id,
  );
}

/** Loads earlier pages until they hold this call or, with none named, any call. */
export function useSearchBack(call: string | undefined) {
  const feed = useFeed();
  const isLacking = ({ actions, hasEarlier } = feed.timeline.get()) =>
    hasEarlier && (call ? !actions.has(call) : shownActions(actions).length === 0);
  const isSearching = isLacking(useTimeline());
  const { error, refetch } = useQuery({
    queryKey: ["earlier call", feed.id, call],
    enabled: isSearching,
    gcTime: 0,
    async queryFn({ signal }) {
      while (!signal.aborted && isLacking()) await feed.loadEarlier();
      return null;
    },
  });
  return { isSearching, error, retry: refetch };
}
