import { Button, Text } from "@mantine/core";
import { formatBytes } from "@tenax/core/text";
import { Download, FileDiff } from "lucide-react";
import { taskUrl } from "../base/api";
import { useWords } from "../base/words";
import { Diff } from "../parts/diff";
import { Empty, Loaded } from "../parts/states";
import { useFeed } from "../task/context";
import { MAX_TEXT_BYTES } from "./kinds";
import { Bar, Scrolls } from "./layout";
import { usePatch } from "./queries";
import { fileWords } from "./words";

/** What the task has changed in its repository. */
export function Changes() {
  const { id } = useFeed();
  return <Loaded query={usePatch(id)}>{(patch) => <Patch taskId={id} patch={patch} />}</Loaded>;
}

function Patch({ taskId, patch }: { taskId: string; patch: string }) {
  const t = useWords(fileWords);
  if (!patch) {
    return (
      <Empty icon={FileDiff} title={t.noChanges}>
        {t.noChangesAdvice}
      </Empty>
    );
  }
  return (
    <>
      <Bar>
        <Text size="xs" c="dimmed" flex={1} pl={4}>
          {t.patchAdvice}
        </Text>
        <Button
          component="a"
          href={taskUrl(taskId, "diff")}
          download={`${taskId}.patch`}
          size="xs"
          variant="default"
          leftSection={<Download size={14} />}
        >
          {t.downloadPatch}
        </Button>
      </Bar>
      {patch.length > MAX_TEXT_BYTES ? (
        <Empty icon={FileDiff} title={t.noPreview}>
          {t.tooLarge(formatBytes(MAX_TEXT_BYTES))}
        </Empty>
      ) : (
        <Scrolls p="sm">
          <Diff patch={patch} />
        </Scrolls>
      )}
    </>
  );
}
