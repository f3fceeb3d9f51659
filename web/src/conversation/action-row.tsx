import { Skeleton, Text, UnstyledButton } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { useDescription } from "../computer/describe";
import { Boundary } from "../parts/boundary";
import { Chart } from "../parts/chart";
import { STATUS_LOOKS } from "../parts/status";
import { show, useFeed, useTask, useView } from "../task/context";
import type { Action } from "../task/timeline";
import css from "./action-row.module.css";
import { PersonSaid } from "./messages";
import { resolverOf } from "./resolved";
import { words } from "./words";

export function ActionRow({ action }: { action: Action }) {
  const t = useWords(words);
  const { icon: Icon, verb, subject } = useDescription(action);
  const { call, result, status, approval, eventId } = action;
  const statusName = useWords(commonWords).status[status];
  const resolver = approval && resolverOf(approval);
  const isOrdinary = status === "running" || status === "completed";
  return (
    <>
      <UnstyledButton
        className={css.action}
        aria-current={useView().call === call.id}
        onClick={() => show({ pane: "computer", call: call.id })}
      >
        {status === "running" ? <UnderWay icon={Icon} /> : <Icon size={14} />}
        <span>{verb}</span>
        {subject && <span className={css.subject}>{subject}</span>}
        {isOrdinary ? (
          approval && (
            <Text span inherit c="dimmed">
              {t.resolved.approved}
            </Text>
          )
        ) : (
          <Text span inherit c={`var(--mantine-color-${STATUS_LOOKS[status].tone}-text)`}>
            {statusName}
          </Text>
        )}
        {resolver && (
          <Text span inherit c="dimmed">
            {` · ${resolver}`}
          </Text>
        )}
      </UnstyledButton>
      {approval?.reason && <PersonSaid text={approval.reason} />}
      {result?.chart && <DrawnChart path={result.chart} eventId={eventId} />}
    </>
  );
}

/** Nothing spins while the task waits. */
function UnderWay({ icon: Icon }: Pick<ReturnType<typeof useDescription>, "icon">) {
  return useTask().status === "running" ? <LoaderCircle size={14} className="spins" /> : <Icon size={14} />;
}

/** Nothing is shown of one whose file has been deleted. */
function DrawnChart({ path, eventId }: { path: string; eventId: number }) {
  const { id } = useFeed();
  const { data, error } = useQuery({
    queryKey: ["chart file", id, path, eventId],
    queryFn: async () => new TextDecoder().decode(await api.readFile(id, path)),
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (data === undefined && error) return null;
  return (
    <div className={css.chart}>
      {data === undefined ? (
        <Skeleton h={326} />
      ) : (
        <Boundary>
          <Chart spec={data} />
        </Boundary>
      )}
    </div>
  );
}
