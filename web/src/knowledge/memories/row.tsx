import { Anchor, Badge, Button, Group, Stack, Text } from "@mantine/core";
import type { Memory } from "@tenax/core/memory";
import { Check, Pencil, Trash2, Users } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../../base/api";
import { commonWords } from "../../base/common-words";
import { useFormats } from "../../base/format";
import { useCommand, useRights } from "../../base/queries";
import { useWords } from "../../base/words";
import { IconButton } from "../../parts/buttons";
import { DeleteDialog } from "../../parts/delete-dialog";
import { IfMay } from "../../parts/if-may";
import { MEMORIES } from "../queries";
import { words } from "../words";
import { MemoryDialog } from "./dialog";

/** The text is shown whole and plain, so that a person accepts nothing that Markdown would hide. */
export function MemoryRow({ memory }: { memory: Memory }) {
  const t = useWords(words);
  const { ago } = useFormats();
  const { text, about, owner, origin, sourceTask, always, createdAt } = memory;
  return (
    <Group component="li" align="flex-start" gap="xs">
      <Stack gap={6} flex="1 1 24rem" miw={0}>
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {text}
        </Text>
        <Group gap={6}>
          {always && <Badge>{t.everyTask}</Badge>}
          {about.map((subject) => (
            <Badge key={subject} color="gray">
              {subject}
            </Badge>
          ))}
          <Text size="xs" c="dimmed">
            {[t.origins[origin], owner && t.onlyFor(owner), ago(createdAt)].filter(Boolean).join(" · ")}
          </Text>
          {sourceTask && (
            <Anchor component={Link} href={`/tasks/${sourceTask}`} size="xs">
              {t.openTask}
            </Anchor>
          )}
        </Group>
      </Stack>
      <IfMay to={owner ? "change" : "changeShared"}>
        <Controls memory={memory} />
      </IfMay>
    </Group>
  );
}

function Controls({ memory }: { memory: Memory }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [dialog, setDialog] = useState<"edit" | "delete">();
  const close = () => setDialog(undefined);
  const { id, text, accepted, owner } = memory;
  const { changeShared } = useRights();
  const share = useCommand(() => api.memories.edit(id, { team: true }), { refreshes: MEMORIES });
  const accept = useCommand(() => api.memories.accept(id), { refreshes: MEMORIES });
  const deleting = accepted
    ? { verb: common.delete, title: t.deleteNote, consequence: t.deleteNoteConsequence }
    : { verb: t.discard, title: t.discardLesson, consequence: t.discardConsequence };
  return (
    <Group gap={4} ml="auto" wrap="nowrap">
      {!accepted && (
        <Button
          variant="default"
          size="compact-sm"
          fz="xs"
          leftSection={<Check size={13} />}
          loading={accept.isPending}
          onClick={() => accept.mutate()}
        >
          {t.accept}
        </Button>
      )}
      {owner && changeShared && <IconButton icon={Users} label={t.share} onClick={() => share.mutate()} />}
      <IconButton icon={Pencil} label={accepted ? common.edit : t.editLesson} onClick={() => setDialog("edit")} />
      <IconButton icon={Trash2} label={deleting.verb} onClick={() => setDialog("delete")} />
      {dialog === "edit" && <MemoryDialog memory={memory} onClose={close} />}
      {dialog === "delete" && (
        <DeleteDialog
          {...deleting}
          name={text}
          remove={() => api.memories.remove(id)}
          refreshes={MEMORIES}
          onClose={close}
        />
      )}
    </Group>
  );
}
