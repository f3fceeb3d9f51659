// A workspace's files, as the API gives them out.
import type { FileInfo } from "./task.js";

export const MAX_LISTED_FILES = 10_000;
/** Both are within what a zip holds without the zip64 extension, which not every program reads. */
export const MAX_ARCHIVE_FILES = 50_000;
export const MAX_ARCHIVE_BYTES = 2 * 1024 ** 3;

export interface FileList {
  files: FileInfo[];
  /** There are more files than these. */
  isCut: boolean;
}

/** A file's path after `url` gives the file, with no token, to a frame of the web page. */
export interface Preview {
  url: string;
  expiresAt: string;
}
