import type { Task } from "@tenax/core/task";
import { oneLine } from "@tenax/core/text";
import { api } from "../base/api";
import { useWords } from "../base/words";
import { DeleteDialog } from "../parts/delete-dialog";
import { words } from "./words";

export function DeleteTask({ task, ...handlers }: { task: Task; onClose(): void; onDeleted?(): void }) {
  const t = useWords(words);
  return (
    <DeleteDialog
      title={t.deleteTitle}
      name={oneLine(task.prompt, 160)}
      consequence={t.deleteWarning}
      remove={() => api.remove(task.id)}
      refreshes={["tasks"]}
      {...handlers}
    />
  );
}
