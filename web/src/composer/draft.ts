// What has been typed and not sent. Its text outlasts a reload, and its files a visit to another screen.
import { objectOf, textOf } from "@tenax/core/json";
import { readSaved, save } from "../base/saved";
import { Store, useStore } from "../base/store";
import type { Attachment } from "./attachments";

export interface Draft {
  text: string;
  attachments: Attachment[];
  /** It stays the same until the draft changes, so that sending it again after a lost answer repeats nothing. */
  idempotencyKey: string;
}

export type ChangeDraft = (changes?: Partial<Pick<Draft, "text" | "attachments">>) => void;

const drafts = new Map<string, Store<Draft>>();

// `randomUUID` is missing on a page that comes over plain HTTP from another machine.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.get().attachments.length > 0)) event.preventDefault();
});

function storeOf(name: string): Store<Draft> {
  const known = drafts.get(name);
  if (known) return known;
  const saved = objectOf(readSaved(`draft.${name}`));
  const store = new Store<Draft>({
    text: textOf(saved.text),
    attachments: [],
    idempotencyKey: textOf(saved.idempotencyKey) || newKey(),
  });
  store.subscribe(() => {
    const { text, idempotencyKey } = store.get();
    save(`draft.${name}`, text ? { text, idempotencyKey } : undefined);
  });
  drafts.set(name, store);
  return store;
}

export function useDraft(name: string): [Draft, ChangeDraft] {
  const store = storeOf(name);
  return [useStore(store), (changes) => store.set({ ...store.get(), ...changes, idempotencyKey: newKey() })];
}
