import { Button, Group, Text } from "@mantine/core";
import type { Mark } from "@tenax/core/task";
import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useState } from "react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { Dialog } from "../parts/dialog";
import { NoteField } from "../parts/note-field";
import { useTask } from "./context";
import { headerWords } from "./header-words";

const nameOf = (right: boolean) => (right ? "right" : "wrong");

/** One press marks an ended task. A note may follow. */
export function Verdict() {
  const t = useWords(headerWords);
  const { id, mark } = useTask();
  const [isNoting, setIsNoting] = useState(false);
  const command = useCommand((right: boolean) => api.mark(id, { right }));
  return (
    <Group gap={2}>
      <Text size="xs" c="dimmed" mr={6} role="status">
        {mark ? t.marked[nameOf(mark.right)] : t.question}
      </Text>
      {[true, false].map((right) => {
        const isChosen = mark?.right === right;
        return (
          <IconButton
            key={nameOf(right)}
            icon={right ? ThumbsUp : ThumbsDown}
            label={t[nameOf(right)]}
            aria-pressed={isChosen}
            {...(isChosen && { variant: "light", color: right ? "green" : "red" })}
            onClick={() => isChosen || command.mutate(right)}
          />
        );
      })}
      {mark && (
        <Button variant="subtle" color="gray" size="compact-xs" h={28} fw={500} onClick={() => setIsNoting(true)}>
          {mark.note ? t.editNote : t.addNote}
        </Button>
      )}
      {mark && isNoting && <NoteDialog id={id} mark={mark} onClose={() => setIsNoting(false)} />}
    </Group>
  );
}

function NoteDialog({ id, mark: { right, note: saved = "" }, onClose }: { id: string; mark: Mark; onClose(): void }) {
  const t = useWords(headerWords);
  const [note, setNote] = useState(saved);
  const command = useCommand(() => api.mark(id, { right, note }), { showsError: true, onSuccess: onClose });
  return (
    <Dialog
      title={t.marked[nameOf(right)]}
      verb={useWords(commonWords).save}
      command={command}
      onSubmit={() => command.mutate()}
      onClose={onClose}
    >
      <NoteField
        label={t.note}
        description={t.noteAdvice[nameOf(right)]}
        value={note}
        onChange={({ target }) => setNote(target.value)}
      />
    </Dialog>
  );
}
