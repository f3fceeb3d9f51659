// The team's documents, as the API shows them.

export const MAX_DOCUMENT_CHARS = 10_000_000;
export const MAX_RESULTS = 50;
export const COLLECTION_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u;
export const COLLECTION_RULE = "must be up to 64 letters, digits, dots, dashes or underscores";

export interface NewDocument {
  title: string;
  text: string;
  /** A path or an address. A later document with the same source, in the same collection, replaces this one. */
  source?: string;
  collection?: string;
}

export interface DocumentInfo {
  id: string;
  title: string;
  source?: string;
  collection: string;
  /** SHA-256 of the file's bytes, or of the title and the text. */
  hash: string;
  passages: number;
  updatedAt: string;
}

export interface KnowledgeDocument extends DocumentInfo {
  text: string;
}

export interface StoredDocument extends DocumentInfo {
  change: "added" | "updated" | "unchanged";
}

export interface Passage {
  /** The headings above it, joined by " > ". */
  headings: string;
  text: string;
}

export interface SearchResult extends Passage, Pick<DocumentInfo, "title" | "source" | "collection"> {
  documentId: string;
  /** Comparable only within one search. */
  score: number;
  foundBy: SearchWay[];
}

export const SEARCH_WAYS = ["text", "vectors"] as const;
export type SearchWay = (typeof SEARCH_WAYS)[number];

export interface KnowledgeQuery {
  q: string;
  limit?: number;
  /** `*` stands for any text. Default: all. */
  collection?: string;
  /** Default: both. */
  by?: SearchWay;
}

export interface SearchResults {
  results: SearchResult[];
  /** Why the search was less than it could be. */
  notices: string[];
}

export interface IndexStatus {
  /** The embedding model, where one is configured. */
  model?: string;
  passages: number;
  /** Passages that wait for their vectors. */
  pending: number;
  /** Why embedding does not go on. */
  problem?: string;
}

/** The id of a runbook that Tenax ships is such as `flink:backlog`. No other document's has a colon. */
export const shippedCollectionOf = (id: string) => /^([^:]+):/.exec(id)?.[1];

export const fileNameIn = (source: string) => source.split(/[/\\]/).findLast(Boolean) ?? source;

/** What a document is called. Under a title such as "Overview", only the file's name says what it is about. */
export function labelOf({ title, source = "" }: Pick<DocumentInfo, "title" | "source">): string {
  return `${title}\n${fileNameIn(source).replace(/\.\w+$/, "")}`;
}

/** Where a passage is, for people and for models: the title, and the headings that do not repeat it. */
export function trailOf(title: string, headings: string): string {
  return headings === title || headings.startsWith(`${title} > `)
    ? headings
    : [title, headings || []].flat().join(" > ");
}
