import { Anchor, Button, Group, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { summarize } from "@tenax/core/eval-summary";
import type { Evaluation } from "@tenax/core/evals";
import { ArrowLeft, SearchX, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { api, isNotFound } from "../base/api";
import { commonWords } from "../base/common-words";
import { useFormats } from "../base/format";
import { POLL_MS, useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { DeleteDialog } from "../parts/delete-dialog";
import { Dialog } from "../parts/dialog";
import { IfMay } from "../parts/if-may";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Fault, Loaded } from "../parts/states";
import { StatusBadge } from "../parts/status";
import { Cases } from "./cases";
import { Verdict } from "./comparison";
import { Figures } from "./figures";
import { RunProgress } from "./progress";
import { words } from "./words";

export function Report({ id }: { id: string }) {
  const t = useWords(words);
  const { date } = useFormats();
  const query = useQuery({
    queryKey: ["evaluations", id],
    queryFn: () => api.evaluations.get(id),
    refetchInterval: ({ state }) => state.data?.status === "running" && !isNotFound(state.error) && POLL_MS,
  });
  const isGone = isNotFound(query.error);
  const evaluation = isGone ? undefined : query.data;
  const back = (
    <Anchor component={Link} href="/evaluations" size="sm" c="dimmed" w="fit-content">
      <Group component="span" gap={4}>
        <ArrowLeft size={14} />
        {t.title}
      </Group>
    </Anchor>
  );
  return (
    <Page
      title={evaluation?.name ?? t.report}
      above={back}
      description={
        evaluation && `${t.size(evaluation.cases.length, evaluation.repeats)} · ${date(evaluation.createdAt)}`
      }
      actions={evaluation && <Controls evaluation={evaluation} />}
    >
      {isGone ? (
        <Empty icon={SearchX} title={t.gone}>
          {t.goneAdvice}
        </Empty>
      ) : (
        <Loaded query={query}>{(loaded) => <Findings evaluation={loaded} />}</Loaded>
      )}
    </Page>
  );
}

function Findings({ evaluation }: { evaluation: Evaluation }) {
  const t = useWords(words);
  const { variants, comparisons } = useMemo(() => summarize([evaluation]), [evaluation]);
  const { faults = [], status } = evaluation;
  return (
    <>
      {status === "running" && <RunProgress evaluation={evaluation} />}
      {faults.length > 0 && <Fault error={{ message: [t.broken, ...faults].join("\n") }} />}
      {comparisons.length > 0 && (
        <Rows label={t.comparisons}>
          {comparisons.map((comparison) => (
            <Verdict key={comparison.variant} comparison={comparison} isRunning={status === "running"} />
          ))}
        </Rows>
      )}
      <Figures variants={variants} />
      <Cases evaluation={evaluation} variants={variants} />
    </>
  );
}

function Controls({ evaluation: { id, name, status } }: { evaluation: Evaluation }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<"cancel" | "delete">();
  const close = () => setDialog(undefined);
  const refreshes = ["evaluations"];
  const cancel = useCommand(() => api.evaluations.cancel(id), { refreshes, showsError: true, onSuccess: close });
  return (
    <>
      <StatusBadge status={status} />
      <IfMay to="changeShared">
        {status === "running" && (
          <Button variant="default" size="xs" onClick={() => setDialog("cancel")}>
            {t.cancel}
          </Button>
        )}
        <IconButton icon={Trash2} label={common.delete} onClick={() => setDialog("delete")} />
      </IfMay>
      {dialog === "cancel" && (
        <Dialog
          title={t.cancelTitle}
          verb={t.stop}
          isDangerous
          command={cancel}
          onSubmit={cancel.mutate}
          onClose={close}
        >
          <Text size="sm">{t.cancelConsequence}</Text>
        </Dialog>
      )}
      {dialog === "delete" && (
        <DeleteDialog
          title={t.deleteTitle}
          name={name}
          consequence={t.deleteConsequence}
          remove={() => api.evaluations.remove(id)}
          refreshes={refreshes}
          onDeleted={() => navigate("/evaluations", { replace: true })}
          onClose={close}
        />
      )}
    </>
  );
}
