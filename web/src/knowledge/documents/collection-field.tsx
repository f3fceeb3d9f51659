import { Autocomplete } from "@mantine/core";
import { DEFAULT_COLLECTION } from "@tenax/core/agents";
import { useWords } from "../../base/words";
import { collectionsOf, useDocuments, useIsSeen } from "../queries";
import { words } from "../words";

export const collectionIn = (typed: string): string => typed.trim() || DEFAULT_COLLECTION;

export function CollectionField({ value, onChange }: { value: string; onChange(value: string): void }) {
  const t = useWords(words);
  const isSeen = useIsSeen();
  return (
    <Autocomplete
      label={t.collection}
      description={!isSeen(collectionIn(value)) && t.unseen}
      inputWrapperOrder={["label", "input", "description"]}
      placeholder={DEFAULT_COLLECTION}
      data={collectionsOf(useDocuments().data)}
      value={value}
      onChange={onChange}
    />
  );
}
