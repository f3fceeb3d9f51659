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

type Changes = Partial<Pick<Draft, "text" | "attachments">>;
/** After a wait, give a function: the draft may have changed meanwhile. */
type ChangeDraft = (changes?: Changes | ((now: Draft) => Changes)) => void;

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
  const change: ChangeDraft = (changes) => {
    const now = store.get();
    store.set({ ...now, ...(typeof changes === "function" ? changes(now) : changes), idempotencyKey: newKey() });
  };
  return [useStore(store), change];
}

/** What was added to a draft while it was on its way has not been sent. */
export const unsent = (now: Draft, sent: Draft): Changes => ({
  text: now.text === sent.text ? "" : now.text,
  attachments: now.attachments.filter(({ file }) => !sent.attachments.some((each) => each.file === file)),
});
