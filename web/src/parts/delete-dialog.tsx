import { Paper, Text } from "@mantine/core";
import type { QueryKey } from "@tanstack/react-query";
import { isNotFound } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Dialog } from "./dialog";

interface Props {
  title: string;
  /** What is to go, in its own words. */
  name: string;
  consequence: string;
  verb?: string;
  remove(): Promise<void>;
  refreshes: QueryKey;
  onDeleted?(): void;
  onClose(): void;
}

export function DeleteDialog({ title, name, consequence, verb, remove, refreshes, onDeleted, onClose }: Props) {
  const t = useWords(commonWords);
  // Another tab may have been first.
  const removeIfThere = () => remove().catch((error) => (isNotFound(error) ? undefined : Promise.reject(error)));
  const command = useCommand(removeIfThere, { refreshes, showsError: true, onSuccess: onDeleted ?? onClose });
  return (
    <Dialog
      title={title}
      verb={verb ?? t.delete}
      isDangerous
      command={command}
      onSubmit={command.mutate}
      onClose={onClose}
    >
      <Paper withBorder px="sm" py="xs">
        <Text size="sm" lineClamp={3}>
          {name}
        </Text>
      </Paper>
      <Text size="sm">{consequence}</Text>
    </Dialog>
  );
}
