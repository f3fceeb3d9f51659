import { TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { Search } from "lucide-react";

const PAUSE_MS = 250;
const MAX_CHARS = 500;

/** It searches when typing pauses. */
export function SearchBox({ label, onSearch }: { label: string; onSearch(words: string): void }) {
  const search = useDebouncedCallback(onSearch, PAUSE_MS);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={MAX_CHARS}
      leftSection={<Search size={15} />}
      flex="100 1 15rem"
      onChange={({ target }) => search(target.value.trim())}
    />
  );
}
