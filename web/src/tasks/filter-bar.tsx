import { Group, NativeSelect, TagsInput, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { MAX_SEARCH_CHARS } from "@tenax/core/task-search";
import { Search, Tag } from "lucide-react";
import { useEffect, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { addressOf, type Filters, STATUS_CHOICES } from "./filters";
import { words } from "./words";

const TYPING_MS = 250;

export function FilterBar({ filters, knownLabels }: { filters: Filters; knownLabels: string[] }) {
  const t = useWords(words);
  const { status: names } = useWords(commonWords);
  const [typed, setTyped] = useState(filters.q ?? "");
  const [isLabelBad, setIsLabelBad] = useState(false);
  // Back, or a link, changes the address.
  useEffect(() => setTyped(filters.q ?? ""), [filters.q]);
  const search = useDebouncedCallback(
    (q: string) => navigate(addressOf({ ...filters, q: q || undefined }), { replace: true }),
    TYPING_MS,
  );
  const change = (changes: Filters) => navigate(addressOf({ ...filters, ...changes }));
  return (
    <Group component="search" gap="xs" align="flex-start">
      <TextInput
        type="search"
        flex="3 1 18rem"
        maxLength={MAX_SEARCH_CHARS}
        leftSection={<Search size={15} />}
        aria-label={t.search}
        placeholder={t.search}
        value={typed}
        onChange={({ target }) => {
          setTyped(target.value);
          search(target.value);
        }}
      />
      <NativeSelect
        w={132}
        aria-label={t.status}
        data={[{ value: "", label: t.anyStatus }, ...STATUS_CHOICES.map((value) => ({ value, label: names[value] }))]}
        value={filters.status ?? ""}
        onChange={({ target }) => change({ status: STATUS_CHOICES.find((each) => each === target.value) })}
      />
      <TagsInput
        flex="2 1 11rem"
        miw={0}
        leftSection={<Tag size={15} />}
        aria-label={t.label}
        placeholder={filters.label?.length ? undefined : t.label}
        error={isLabelBad && t.labelHint}
        styles={{ inputField: { minWidth: 24 } }}
        splitChars={[]}
        acceptValueOnBlur={false}
        data={knownLabels}
        value={filters.label}
        onBlur={() => setIsLabelBad(false)}
        onChange={(label) => {
          const isGood = label.every((each) => each.includes(":"));
          setIsLabelBad(!isGood);
          if (isGood) change({ label });
        }}
      />
    </Group>
  );
}
