import { Button, FileButton, Group, Stack, Text } from "@mantine/core";
import { formatBytes } from "@tenax/core/text";
import { X } from "lucide-react";
import { useRef, useState } from "react";
import { commonWords } from "../../base/common-words";
import { useCommand } from "../../base/queries";
import { useWords } from "../../base/words";
import { IconButton } from "../../parts/buttons";
import { Dialog } from "../../parts/dialog";
import { Rows } from "../../parts/rows";
import { type ShownStatus, StatusIcon } from "../../parts/status";
import { KNOWLEDGE, useDocuments } from "../queries";
import { words } from "../words";
import { CollectionField, collectionIn } from "./collection-field";
import type { Upload, Uploads } from "./uploads";

const DROP_ZONE = {
  border: "1px dashed var(--mantine-color-default-border)",
  borderRadius: "var(--mantine-radius-md)",
};

interface Props {
  uploads: Uploads;
  firstCollection: string;
  onClose(): void;
}

export function UploadDialog({ uploads, firstCollection, onClose }: Props) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [typed, setTyped] = useState(firstCollection);
  const collection = collectionIn(typed);
  const forgetChoice = useRef<() => void>(null);
  const neighbours = useDocuments().data?.filter((each) => each.collection === collection);
  const titles = new Map(neighbours?.map(({ source, title }) => [source, title]));
  const send = useCommand(() => uploads.sendAll(collection), { refreshes: KNOWLEDGE, showsError: true });
  const { list } = uploads;
  const stored = list.filter(({ change }) => change).length;
  const failed = list.filter(({ error }) => error).length;
  const isDone = stored > 0 && stored === list.length;
  const isTried = failed > 0 && stored + failed === list.length;
  const choose = (files: File[]) => {
    uploads.add(files);
    // Otherwise the same file, once mended, could not be chosen again.
    forgetChoice.current?.();
  };
  return (
    <Dialog
      title={t.upload}
      verb={isDone ? t.done : isTried ? common.tryAgain : common.add}
      closeVerb={stored > 0 ? common.close : undefined}
      size="lg"
      isDisabled={list.length === 0}
      command={send}
      onSubmit={isDone ? onClose : send.mutate}
      onClose={onClose}
    >
      <Stack gap={6} p="md" align="center" ta="center" style={DROP_ZONE}>
        <Group gap="xs" justify="center">
          <FileButton multiple onChange={choose} resetRef={forgetChoice}>
            {(props) => (
              <Button variant="default" data-autofocus {...props}>
                {t.choose}
              </Button>
            )}
          </FileButton>
          <Text size="sm">{t.orDrop}</Text>
        </Group>
        <Text size="xs" c="dimmed">
          {t.kinds}
        </Text>
      </Stack>
      {list.length > 0 && (
        <Rows label={t.files}>
          {list.map((upload) => (
            <UploadRow
              key={upload.id}
              upload={upload}
              replaces={titles.get(upload.file.name)}
              onRemove={() => uploads.remove(upload.id)}
            />
          ))}
        </Rows>
      )}
      {stored + failed > 0 && (
        <Text role="status" size="sm" c={failed > 0 ? "var(--mantine-color-red-text)" : "dimmed"}>
          {t.tally(stored, failed, list.length)}
        </Text>
      )}
      <CollectionField value={typed} onChange={setTyped} />
    </Dialog>
  );
}

function UploadRow({ upload, replaces, onRemove }: { upload: Upload; replaces?: string; onRemove(): void }) {
  const t = useWords(words);
  const { file, isSending, change, error } = upload;
  function outcome(): [ShownStatus, text: string, colour: string] {
    if (error) return ["failed", error, "var(--mantine-color-red-text)"];
    if (change) return ["completed", t.changes[change], "dimmed"];
    const status = isSending ? "running" : "not_started";
    return replaces
      ? [status, t.replaces(replaces), "var(--mantine-color-orange-text)"]
      : [status, formatBytes(file.size), "dimmed"];
  }
  const [status, text, colour] = outcome();
  return (
    <Group component="li" wrap="nowrap" gap="sm" py={8} px="sm">
      <StatusIcon status={status} />
      <Stack gap={0} flex={1}>
        <Text size="sm">{file.name}</Text>
        <Text size="xs" c={colour}>
          {text}
        </Text>
      </Stack>
      {!change && !isSending && <IconButton icon={X} label={t.leaveOut} onClick={onRemove} />}
    </Group>
  );
}
