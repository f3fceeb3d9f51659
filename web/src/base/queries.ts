// What several screens ask the server for.
import { notifications } from "@mantine/notifications";
import { type QueryKey, useMutation, useQuery } from "@tanstack/react-query";
import { api, queries } from "./api";
import { commonWords } from "./common-words";
import { useWords } from "./words";

/** Lists are asked for again this often while their tab is in view. They hold no connection open. */
export const POLL_MS = 3000;

export const sessionQuery = { queryKey: ["session"], queryFn: () => api.session.get() };
export const useIsAdmin = (): boolean => useQuery({ ...sessionQuery, staleTime: Infinity }).data?.isAdmin ?? false;
export const useAgents = () => useQuery({ queryKey: ["agents"], queryFn: () => api.listAgents() });
export const useModels = () => useQuery({ queryKey: ["models"], queryFn: () => api.settings.listModels() });

interface Options<Result, Input> {
  /** The queries that it makes stale. Every list of tasks has a key that starts with "tasks". */
  refreshes?: QueryKey;
  onSuccess?(result: Result, input: Input): void;
  /** A form shows the error itself, beside what was typed. Otherwise it is a notification. */
  showsError?: boolean;
}

/** Something that a person asks for. */
export function useCommand<Result, Input = void>(
  run: (input: Input) => Promise<Result>,
  { refreshes, onSuccess, showsError }: Options<Result, Input> = {},
) {
  const t = useWords(commonWords);
  return useMutation({
    mutationFn: run,
    async onSuccess(result, input) {
      onSuccess?.(result, input);
      if (refreshes) await queries.invalidateQueries({ queryKey: refreshes });
    },
    onError({ message }) {
      if (showsError) return;
      notifications.show({ color: "red", title: t.notDone, message, closeButtonProps: { "aria-label": t.close } });
    },
  });
}
