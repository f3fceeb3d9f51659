import { messageOf } from "@tenax/core/errors";
import type { StoredDocument } from "@tenax/core/knowledge";
import { MAX_BODY_BYTES } from "@tenax/core/limits";
import { formatBytes } from "@tenax/core/text";
import { useEffect, useRef, useState } from "react";
import { api } from "../../base/api";
import { useWords } from "../../base/words";
import { words } from "../words";

export interface Upload {
  id: number;
  file: File;
  isSending?: boolean;
  change?: StoredDocument["change"];
  error?: string;
}

export type Uploads = ReturnType<typeof useUploads>;

let lastId = 0;

export function useUploads() {
  const t = useWords(words);
  const [list, setList] = useState<Upload[]>([]);
  const latest = useRef(list);
  useEffect(() => {
    latest.current = list;
  });
  const report = ({ id, file }: Upload, outcome: Partial<Upload>) =>
    setList((all) => all.map((each) => (each.id === id ? { id, file, ...outcome } : each)));

  async function send(file: File, collection: string): Promise<StoredDocument> {
    if (file.size > MAX_BODY_BYTES) throw new Error(t.tooLarge(formatBytes(MAX_BODY_BYTES)));
    const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error(t.unreadable)));
    return api.knowledge.addFile({ source: file.name, collection }, new Uint8Array(bytes));
  }

  /** Sends those that are not stored yet, one at a time. */
  async function sendAll(collection: string): Promise<void> {
    const stored = new Set(list.flatMap(({ file, change }) => (change ? file.name : [])));
    for (const upload of list.filter(({ change }) => !change)) {
      // It may have been left out meanwhile, or the dialog closed.
      if (!latest.current.some(({ id }) => id === upload.id)) continue;
      report(upload, { isSending: true });
      try {
        // A name stands for one document, so this file would replace the other.
        if (stored.has(upload.file.name)) throw new Error(t.sameName);
        report(upload, { change: (await send(upload.file, collection)).change });
        stored.add(upload.file.name);
      } catch (error) {
        report(upload, { error: messageOf(error) });
      }
    }
  }

  return {
    list,
    sendAll,
    add(files: File[]) {
      const added = files.map((file) => ({ id: ++lastId, file }));
      setList((all) => [...all.filter(({ change }) => !change), ...added]);
    },
    remove: (id: number) => setList((all) => all.filter((each) => each.id !== id)),
    clear: () => setList([]),
  };
}
