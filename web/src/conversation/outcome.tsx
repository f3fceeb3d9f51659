import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { Play, TriangleAlert } from "lucide-react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand, useRights } from "../base/queries";
import { useWords } from "../base/words";
import { IfMay } from "../parts/if-may";
import { StatusIcon } from "../parts/status";
import { useTask } from "../task/context";
import { Verdict } from "../task/verdict";
import css from "./conversation.module.css";
import { FileCards } from "./file-cards";
import { Output } from "./output";
import { words } from "./words";

/** How an ended task stands, with what it hands back. */
export function Outcome() {
  const t = useWords(words);
  const common = useWords(commonWords);
  const { id, status, reason, answer, verifiedBy, files, output, isOutputOfAgent, checkFilesChanged = [] } = useTask();
  const resume = useCommand(() => api.resume(id), { refreshes: ["tasks"] });
  const { change } = useRights();
  const isDone = status === "completed";
  return (
    <Stack gap={10} py={3}>
      <Output output={output} isOutputOfAgent={isOutputOfAgent} answer={answer} />
      <FileCards files={files} />
      {checkFilesChanged.length > 0 && (
        <Alert color="orange" p="xs" role="note" icon={<TriangleAlert size={18} />}>
          {t.checkChanged} {checkFilesChanged.join(", ")}
        </Alert>
      )}
      <div className={css.outcome} data-done={isDone || undefined}>
        <Group gap={8} justify="space-between">
          <Group gap={8}>
            <StatusIcon status={status} />
            <Text size="sm" fw={600}>
              {common.status[status]}
            </Text>
            {isDone && (
              <Text size="sm" c="dimmed">
                {verifiedBy ? common.verifiedBy[verifiedBy] : t.notVerified}
              </Text>
            )}
          </Group>
          <IfMay to="change">
            <Verdict />
          </IfMay>
        </Group>
        {reason && reason !== answer && <p className={css.plain}>{reason}</p>}
        {!isDone && change && (
          <Group gap="sm">
            <Button
              size="xs"
              variant="default"
              leftSection={<Play size={13} />}
              loading={resume.isPending}
              onClick={() => resume.mutate()}
            >
              {t.resume}
            </Button>
            <Text size="xs" c="dimmed" flex={1}>
              {t.goOn}
            </Text>
          </Group>
        )}
      </div>
    </Stack>
  );
}
