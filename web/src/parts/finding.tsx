import { Code, Group, Text } from "@mantine/core";
import type { Finding } from "@tenax/core/findings";
import { CircleCheck, CircleX, type LucideIcon, TriangleAlert } from "lucide-react";
import type { Tone } from "../base/theme";
import { defineWords, useWords } from "../base/words";

const words = defineWords(
  { problem: "Problem", warning: "Warning", ok: "Passed" },
  { problem: "问题", warning: "警告", ok: "正常" },
);

const LOOKS: Record<Finding["level"], [LucideIcon, Tone]> = {
  problem: [CircleX, "red"],
  warning: [TriangleAlert, "orange"],
  ok: [CircleCheck, "green"],
};

export function LevelIcon({ level }: Pick<Finding, "level">) {
  const [Icon, tone] = LOOKS[level];
  const style = { color: `var(--mantine-color-${tone}-text)`, flex: "none", marginTop: 2 };
  return <Icon role="img" aria-label={useWords(words)[level]} size={16} style={style} />;
}

/** Plain text, in which what stands between backticks is something to type. */
export function Advice({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <Code key={index} bg="var(--mantine-color-gray-light)" c="inherit">
        {part}
      </Code>
    ),
  );
}

export function FindingLine({ level, text }: Pick<Finding, "level" | "text">) {
  return (
    <Group gap="xs" wrap="nowrap" align="flex-start">
      <LevelIcon level={level} />
      <Text size="sm" miw={0}>
        <Advice text={text} />
      </Text>
    </Group>
  );
}
