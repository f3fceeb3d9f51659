import { Group, NativeSelect, TextInput } from "@mantine/core";
import { useStore } from "../base/store";
import { type Language, language, useWords } from "../base/words";
import { type Choice, weekdayName } from "./timetable";
import { words } from "./words";

const optionsOf = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

const weekdaysIn = (language: Language) =>
  [1, 2, 3, 4, 5, 6, 0].map((day) => ({ value: String(day), label: weekdayName(day, language) }));

export function TimetableFields({ choice, onChange }: { choice: Choice; onChange(choice: Choice): void }) {
  const t = useWords(words);
  const weekdays = weekdaysIn(useStore(language));
  const { repeat } = choice;
  const field = (name: keyof Choice) => ({
    label: t[name],
    value: choice[name],
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...choice, [name]: target.value }),
    required: true,
    withAsterisk: false,
    flex: "1 1 7rem",
  });
  return (
    <Group gap="sm" align="flex-start">
      <NativeSelect {...field("repeat")} flex="1 1 11rem" data={optionsOf(t.repeats)} />
      {repeat === "interval" && <TextInput {...field("amount")} type="number" min={1} />}
      {repeat === "interval" && <NativeSelect {...field("unit")} data={optionsOf(t.units)} />}
      {repeat === "weekly" && <NativeSelect {...field("day")} data={weekdays} />}
      {repeat !== "interval" && repeat !== "cron" && <TextInput {...field("time")} type="time" />}
      {repeat === "cron" && (
        <TextInput
          {...field("cron")}
          flex="1 1 100%"
          description={t.cronFields}
          placeholder="0 7 * * 1-5"
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
        />
      )}
    </Group>
  );
}
