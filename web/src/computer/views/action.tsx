import { Alert, Group, Loader, Text } from "@mantine/core";
import { objectOf } from "@tenax/core/json";
import { Hand } from "lucide-react";
import { type ComponentType, memo } from "react";
import { useWords } from "../../base/words";
import { Diff } from "../../parts/diff";
import { Fault } from "../../parts/states";
import type { Action } from "../../task/timeline";
import { computerWords } from "../words";
import { BrowserView } from "./browser";
import { ChartView, SqlView } from "./data";
import { FileView } from "./file";
import { Arguments, PlainView, type ViewProps } from "./plain";
import { CommandView } from "./terminal";
import css from "./views.module.css";
import { PageView, SearchView } from "./web";

const COMMANDS = ["bash", "job", "python_execute"];
/** For a call that has succeeded. */
const VIEWS = new Map<string, ComponentType<ViewProps>>([
  ["str_replace_editor", FileView],
  ["web_search", SearchView],
  ["web_fetch", PageView],
  ["sql", SqlView],
  ["chart", ChartView],
]);

interface Props {
  action: Action;
  needsApproval: boolean;
  /** The diff that waits for approval. */
  proposed?: string;
}

export const ActionView = memo(function ActionView({ action, needsApproval, proposed }: Props) {
  const t = useWords(computerWords);
  if (COMMANDS.includes(action.call.name)) return <CommandView action={action} needsApproval={needsApproval} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section className={css.sheet} aria-label={t.details} tabIndex={0}>
      {needsApproval ? (
        <>
          <Alert color="gray" icon={<Hand size={18} color="var(--mantine-color-orange-text)" />} p="xs" role="status">
            {t.awaitsApproval}
          </Alert>
          {proposed ? <Diff patch={proposed} /> : <Arguments args={objectOf(action.call.arguments)} />}
        </>
      ) : (
        <Content action={action} />
      )}
    </section>
  );
});

function Content({ action }: { action: Action }) {
  const t = useWords(computerWords);
  const { call, result, endedAt } = action;
  const args = objectOf(call.arguments);
  if (call.name === "browser" && (result?.screenshot || !endedAt)) return <BrowserView action={action} />;
  if (result && !result.isError) {
    const View = VIEWS.get(call.name) ?? PlainView;
    return <View args={args} result={result} />;
  }
  return (
    <>
      {result ? (
        <Fault error={{ message: result.text }} />
      ) : (
        <Group gap="xs">
          {!endedAt && <Loader size={14} color="gray" />}
          <Text size="sm" c="dimmed">
            {endedAt ? t.noResult : t.working}
          </Text>
        </Group>
      )}
      <Arguments args={args} />
    </>
  );
}
