import { Autocomplete, Checkbox, Group, NativeSelect, Text } from "@mantine/core";
import { DEFAULT_AGENT } from "@tenax/core/agents";
import { CalendarClock } from "lucide-react";
import { useState } from "react";
import { api } from "../base/api";
import { useAgents, useCommand } from "../base/queries";
import { useStore } from "../base/store";
import { language, useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { NoteField } from "../parts/note-field";
import { describeTimetable, FIRST_CHOICE, timetableOf } from "./timetable";
import { TimetableFields } from "./timetable-fields";
import { words } from "./words";

const OWN_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;
const ZONES = [...new Set([OWN_ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")])];

export function CreateSchedule({ onClose }: { onClose(): void }) {
  const t = useWords(words);
  const agents = useAgents().data?.agents.map(({ name }) => name) ?? [DEFAULT_AGENT];
  const [prompt, setPrompt] = useState("");
  const [agent, setAgent] = useState(DEFAULT_AGENT);
  const [choice, setChoice] = useState(FIRST_CHOICE);
  const [zone, setZone] = useState(OWN_ZONE);
  const [keepWorkspace, setKeepWorkspace] = useState(false);
  const timetable = timetableOf(choice);
  const inWords = describeTimetable(timetable, useStore(language));
  const create = useCommand(
    () =>
      api.createSchedule({ ...timetable, timezone: zone.trim() || OWN_ZONE, keepWorkspace, task: { prompt, agent } }),
    { refreshes: ["schedules"], showsError: true, onSuccess: onClose },
  );
  return (
    <Dialog
      title={t.create}
      verb={t.submit}
      size="lg"
      isDisabled={!prompt.trim()}
      command={create}
      onSubmit={create.mutate}
      onClose={onClose}
    >
      <NoteField
        label={t.prompt}
        placeholder={t.promptExample}
        value={prompt}
        onChange={({ target }) => setPrompt(target.value)}
      />
      <TimetableFields
        choice={choice}
        onChange={(next) => {
          setChoice(next);
          if (create.isError) create.reset();
        }}
      />
      <Group gap={6} c="dimmed" wrap="nowrap" mih={20} aria-live="polite">
        {inWords && <CalendarClock size={14} style={{ flex: "none" }} />}
        <Text size="sm">{inWords && timetable.every ? `${inWords} · ${t.fromNow}` : inWords}</Text>
      </Group>
      <Group gap="sm" grow>
        <Autocomplete label={t.zone} placeholder={OWN_ZONE} data={ZONES} limit={6} value={zone} onChange={setZone} />
        <NativeSelect label={t.agent} data={agents} value={agent} onChange={({ target }) => setAgent(target.value)} />
      </Group>
      <Checkbox
        label={t.keep}
        description={t.keepAdvice}
        mt={4}
        checked={keepWorkspace}
        onChange={({ target }) => setKeepWorkspace(target.checked)}
      />
    </Dialog>
  );
}
