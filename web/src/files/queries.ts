import { useThrottledValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { decodedText } from "@tenax/core/encoding";
import { useEffect, useRef, useSyncExternalStore } from "react";
import { api, queries } from "../base/api";
import { useFeed } from "../task/context";

const REFRESH_MS = 2000;
/** A person's own upload is told in a notice. */
const AFTER_WRITES = ["tool_result", "status", "notice"];

/** One state of a file. */
export interface Shown {
  taskId: string;
  path: string;
  size: number;
  version: string;
}

/** Asks again for what is in view when files may have changed, at most every two seconds. */
export function useRefresh(): void {
  const { id, timeline } = useFeed();
  const lastWrite = useSyncExternalStore(
    timeline.subscribe,
    () => timeline.get().events.findLast(({ event }) => AFTER_WRITES.includes(event.type))?.id,
  );
  const due = useThrottledValue(lastWrite, REFRESH_MS);
  const seen = useRef(due);
  useEffect(() => {
    if (seen.current === due) return;
    seen.current = due;
    const filter = { queryKey: ["files", id] };
    // An answer that is on its way may be from before the write, so it is let in and then asked for again.
    const underWay = queries.getQueryCache().findAll({ ...filter, fetchStatus: "fetching" });
    void Promise.allSettled(underWay.map(({ promise }) => promise)).then(() =>
      queries.invalidateQueries(filter, { cancelRefetch: false }),
    );
  }, [id, due]);
}

export const useFileList = (id: string, enabled: boolean) =>
  useQuery({ queryKey: ["files", id, "list"], queryFn: () => api.files.list(id), enabled });

export const useStat = (id: string, path: string) =>
  useQuery({ queryKey: ["files", id, "stat", path], queryFn: () => api.files.stat(id, path), gcTime: 0 });

export const usePatch = (id: string) =>
  useQuery({
    queryKey: ["files", id, "patch"],
    queryFn: () => api.diff(id),
    select: patchTextOf,
    structuralSharing: false,
    gcTime: 0,
  });

const patchTextOf = (bytes: Uint8Array) => decodedText(bytes) ?? new TextDecoder().decode(bytes);

/** The version before stays in view while a new one loads. */
export const useContent = <T>({ taskId, path, version }: Shown, select: (bytes: Uint8Array) => T) =>
  useQuery({
    queryKey: ["content", taskId, path, version],
    queryFn: () => api.readFile(taskId, path),
    select,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 0,
  });
