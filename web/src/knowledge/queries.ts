import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { isAmong } from "@tenax/core/agents";
import type { DocumentInfo } from "@tenax/core/knowledge";
import type { MemoryQuery } from "@tenax/core/memory";
import { api } from "../base/api";
import { POLL_MS, useAgents } from "../base/queries";

export const KNOWLEDGE = ["knowledge"];
export const MEMORIES = ["memories"];

const DOCUMENTS_PER_POLL = 200;

const newestFirst = (documents: DocumentInfo[]) => documents.toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt));

/** All of them, because the API's pages are in the order of ids. The more there are, the less often they are fetched. */
export const useDocuments = () =>
  useQuery({
    queryKey: [...KNOWLEDGE, "documents"],
    queryFn: () => api.knowledge.list(),
    select: newestFirst,
    refetchInterval: ({ state }) => POLL_MS * Math.max(1, (state.data?.length ?? 0) / DOCUMENTS_PER_POLL),
  });

export const collectionsOf = (documents: DocumentInfo[] = []): string[] =>
  [...new Set(documents.map(({ collection }) => collection))].sort();

/** Whether any agent is given the documents of a collection. */
export function useIsSeen(): (collection: string) => boolean {
  const agents = useAgents().data?.agents;
  return (collection) => agents?.some(({ knowledge }) => isAmong(knowledge, collection)) ?? true;
}

export const useMemories = (query: MemoryQuery) =>
  useInfiniteQuery({
    queryKey: [...MEMORIES, query],
    queryFn: ({ pageParam }) => api.memories.list({ ...query, next: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ memories }) => memories),
    placeholderData: keepPreviousData,
    refetchInterval: POLL_MS,
  });
