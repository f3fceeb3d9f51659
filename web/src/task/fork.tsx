import { Text } from "@mantine/core";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api } from "../base/api";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { NoteField } from "../parts/note-field";
import { useFeed } from "./context";
import { headerWords } from "./header-words";

interface Props {
  /** Default: the last. */
  afterEvent?: number;
  /** Says which moment that is. */
  title?: string;
  onClose(): void;
}

/** Asks for an optional message, forks the task after an event, and opens the fork. */
export function ForkDialog({ afterEvent, title, onClose }: Props) {
  const t = useWords(headerWords);
  const { id } = useFeed();
  const [text, setText] = useState("");
  const fork = useCommand(() => api.fork(id, { afterEvent, prompt: text.trim() || undefined }), {
    refreshes: ["tasks"],
    showsError: true,
    onSuccess: (made) => navigate(`/tasks/${made.id}`),
  });
  return (
    <Dialog title={title ?? t.forkTitle} verb={t.fork} command={fork} onSubmit={() => fork.mutate()} onClose={onClose}>
      <Text size="sm" c="dimmed">
        {afterEvent === undefined ? t.forkNow : t.forkThen} {t.forkLeaves}
      </Text>
      <NoteField
        label={t.forkMessage}
        placeholder={t.forkExample}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </Dialog>
  );
}
