export const MAX_REPOSITORY_BYTES = 2 * 1024 ** 3;
export const MAX_REPOSITORY_FILES = 200_000;
export const MAX_INSTRUCTIONS_CHARS = 12_000;

/** The repository that a task was given. */
export interface Repository {
  /** The folder or the URL, without credentials. */
  source: string;
  /** Its AGENTS.md, as it was handed over. */
  instructions?: string;
}

/** A file that is not as it was handed over. With no size, it was deleted. */
export interface FileChange {
  path: string;
  size?: number;
}
