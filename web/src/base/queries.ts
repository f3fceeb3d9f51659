// What several screens ask the server for.
import { notifications } from "@mantine/notifications";
import { type QueryKey, useMutation, useQuery } from "@tanstack/react-query";
import { changesTasks, scopeOf } from "@tenax/core/callers";
import { api, queries } from "./api";
import { commonWords } from "./common-words";
import { useWords } from "./words";

/** Lists are asked for again this often while their tab is in view. They hold no connection open. */
export const POLL_MS = 3000;

export const sessionQuery = { queryKey: ["session"], queryFn: () => api.session.get() };
export const useSession = () => useQuery({ ...sessionQuery, staleTime: Infinity }).data;
export const useIsAdmin = (): boolean => useSession()?.isAdmin ?? false;

/** `changeShared` is for what is the whole team's. */
export type Rights = Record<"change" | "changeShared" | "seeAll" | "approve", boolean>;

export function useRights(): Rights {
  const session = useSession();
  const change = session !== undefined && changesTasks(session.role);
  const seeAll = session !== undefined && scopeOf(session) === undefined;
  return { change, seeAll, changeShared: change && seeAll, approve: session?.mayApprove ?? false };
}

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
