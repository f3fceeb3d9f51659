import { Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { api } from "../../base/api";
import { commonWords } from "../../base/common-words";
import { useCommand } from "../../base/queries";
import { useWords } from "../../base/words";
import { Dialog } from "../../parts/dialog";
import { KNOWLEDGE } from "../queries";
import { words } from "../words";
import { CollectionField, collectionIn } from "./collection-field";

export function WriteDialog({ firstCollection, onClose }: { firstCollection: string; onClose(): void }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [title, setTitle] = useState("");
  const [text, setText] = useState("");
  const [collection, setCollection] = useState(firstCollection);
  const add = useCommand(() => api.knowledge.add({ title: title.trim(), text, collection: collectionIn(collection) }), {
    refreshes: KNOWLEDGE,
    showsError: true,
    onSuccess: onClose,
  });
  return (
    <Dialog
      title={t.writeTitle}
      verb={common.add}
      size="lg"
      isDisabled={!title.trim() || !text.trim()}
      command={add}
      onSubmit={add.mutate}
      onClose={onClose}
    >
      <TextInput
        label={t.documentTitle}
        data-autofocus
        value={title}
        onChange={({ target }) => setTitle(target.value)}
      />
      <Textarea
        label={t.text}
        placeholder={t.textKinds}
        rows={10}
        resize="vertical"
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <CollectionField value={collection} onChange={setCollection} />
    </Dialog>
  );
}
