import { Badge } from "@mantine/core";
import { Link } from "wouter";
import { useWords } from "../base/words";
import { addressOf, type Filters } from "./filters";
import { words } from "./words";

/** Each leads to the tasks that have it, among those that `within` lets through. */
export function Labels({ labels, within }: { labels: Record<string, string>; within?: Filters }) {
  const t = useWords(words);
  return Object.entries(labels)
    .map((pair) => pair.join(":"))
    .map((label) => (
      <Badge
        key={label}
        component={Link}
        href={addressOf({ ...within, label: [...new Set([...(within?.label ?? []), label])] })}
        title={t.withLabel(label)}
        color="gray"
        radius="sm"
        h={24}
        px={7}
        maw={180}
        fz="xs"
        fw={400}
        pos="relative"
        style={{ cursor: "pointer" }}
      >
        {label}
      </Badge>
    ));
}
