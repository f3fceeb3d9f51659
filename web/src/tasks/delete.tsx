import { Text } from "@mantine/core";
import type { Task } from "@tenax/core/task";
import { oneLine } from "@tenax/core/text";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { words } from "./words";

export function DeleteDialog({ task, onClose, onDeleted }: { task: Task; onClose(): void; onDeleted(): void }) {
  const t = useWords(words);
  const remove = useCommand(() => api.remove(task.id), {
    refreshes: ["tasks"],
    showsError: true,
    onSuccess: onDeleted,
  });
  return (
    <Dialog
      title={t.deleteTitle}
      verb={useWords(commonWords).delete}
      isDangerous
      command={remove}
      onSubmit={() => remove.mutate()}
      onClose={onClose}
    >
      <Text size="sm" fw={500}>
        {oneLine(task.prompt, 160)}
      </Text>
      <Text size="sm" c="dimmed">
        {t.deleteWarning}
      </Text>
    </Dialog>
  );
}
