// A list of paths as the rows of a tree.

import type { FileInfo } from "@tenax/core/task";
import { hasWords } from "@tenax/core/task-search";
import { folderOf, nameOf } from "./kinds";

export interface Entry {
  path: string;
  name: string;
  size: number;
  /** A result of the task, or a folder with one. */
  isResult: boolean;
  /** Only a folder has them. */
  children?: Entry[];
}

export interface Row extends Entry {
  level: number;
  position: number;
  siblings: number;
  isOpen: boolean;
}

const { compare } = new Intl.Collator(undefined, { numeric: true });
const inOrder = (a: Entry, b: Entry) =>
  Number(b.isResult) - Number(a.isResult) || Number(!a.children) - Number(!b.children) || compare(a.name, b.name);

/** In each folder, results come first. */
export function treeOf(files: FileInfo[], results: FileInfo[]): Entry[] {
  const marked = new Set<string>();
  for (const result of results) for (let { path } = result; path; path = folderOf(path)) marked.add(path);
  const top: Entry[] = [];
  const folders = new Map([["", top]]);
  function add(path: string, size: number, children?: Entry[]) {
    const folder = folderOf(path);
    if (!folders.has(folder)) add(folder, 0, []);
    if (children) folders.set(path, children);
    folders.get(folder)?.push({ path, name: nameOf(path), size, isResult: marked.has(path), children });
  }
  for (const { path, size } of files) add(path, size);
  for (const entries of folders.values()) entries.sort(inOrder);
  return top;
}

/** The files whose path has every word, and the folders that lead to them. */
export function matching(entries: Entry[], words: string[]): Entry[] {
  return entries.flatMap((entry) => {
    if (!entry.children) return hasWords(entry.path, words) ? entry : [];
    const children = matching(entry.children, words);
    return children.length > 0 ? { ...entry, children } : [];
  });
}

export function rowsOf(entries: Entry[], opens: (folder: Entry) => boolean, level = 1): Row[] {
  return entries.flatMap((entry, index) => {
    const isOpen = entry.children !== undefined && opens(entry);
    const row = { ...entry, level, position: index + 1, siblings: entries.length, isOpen };
    return isOpen ? [row, ...rowsOf(entry.children ?? [], opens, level + 1)] : row;
  });
}
