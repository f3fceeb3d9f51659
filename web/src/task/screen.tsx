import { Button, Tabs } from "@mantine/core";
import { oneLine } from "@tenax/core/text";
import { FolderOpen, ListChecks, type LucideIcon, Monitor, PanelRightClose, SearchX } from "lucide-react";
import { type ComponentType, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { Link } from "wouter";
import { isNotFound } from "../base/api";
import { useStore } from "../base/store";
import { useWords } from "../base/words";
import { ComputerPane } from "../computer/pane";
import { Conversation } from "../conversation/conversation";
import { FilesPane } from "../files/pane";
import { Boundary } from "../parts/boundary";
import { IconButton } from "../parts/buttons";
import { WorkspaceContext } from "../parts/markdown";
import { usePageTitle } from "../parts/page";
import { Empty, Failed, Loading } from "../parts/states";
import { PlanPane } from "../plan/pane";
import { FeedContext, PANES, type Pane, show, useIsSideBySide, useTask, useTimeline, useView } from "./context";
import { TaskFeed } from "./feed";
import { TaskHeader } from "./header";
import css from "./screen.module.css";
import { screenWords } from "./screen-words";
import { isTalk } from "./timeline";

const LOOKS: Record<Pane, { icon: LucideIcon; Content: ComponentType }> = {
  computer: { icon: Monitor, Content: ComputerPane },
  plan: { icon: ListChecks, Content: PlanPane },
  files: { icon: FolderOpen, Content: FilesPane },
};

export default function TaskScreen({ id }: { id: string }) {
  const t = useWords(screenWords);
  const feed = useMemo(() => new TaskFeed(id), [id]);
  const workspace = useMemo(() => ({ taskId: id, openFile: (file: string) => show({ pane: "files", file }) }), [id]);
  useEffect(() => {
    const leaving = new AbortController();
    void feed.follow(leaving.signal);
    return () => leaving.abort();
  }, [feed]);
  const isLoaded = useSyncExternalStore(feed.task.subscribe, () => feed.task.get() !== undefined);
  const fault = useStore(feed.fault);

  if (isNotFound(fault)) {
    const action = (
      <Button component={Link} href="/tasks" variant="default">
        {t.allTasks}
      </Button>
    );
    return (
      <Empty icon={SearchX} title={t.gone} action={action}>
        {t.goneAdvice}
      </Empty>
    );
  }
  if (!isLoaded) return fault ? <Failed error={fault} retry={() => location.reload()} /> : <Loading />;
  return (
    <FeedContext value={feed} key={id}>
      <WorkspaceContext value={workspace}>
        <Title />
        <Panes />
      </WorkspaceContext>
    </FeedContext>
  );
}

/** A tab that is not in front shows that it needs a person. */
function Title() {
  const { pending, prompt } = useTask();
  usePageTitle(`${pending.length > 0 ? "● " : ""}${oneLine(prompt, 60)}`);
  return null;
}

function Panes() {
  const t = useWords(screenWords);
  const isWide = useIsSideBySide();
  const usual = useUsualPane();
  const [isFolded, setIsFolded] = useState(false);
  const pane = useView().pane ?? (isWide && !isFolded ? usual : undefined);
  const isRail = isWide && !pane;
  const list = (
    <Tabs.List className={css.tabs} grow={!isWide}>
      {!isWide && <Tabs.Tab value="chat">{t.chat}</Tabs.Tab>}
      {PANES.map((each) => {
        const { icon: Icon } = LOOKS[each];
        return (
          <Tabs.Tab
            key={each}
            value={each}
            title={isRail ? t[each] : undefined}
            leftSection={isWide && <Icon size={15} />}
          >
            {!isRail && t[each]}
          </Tabs.Tab>
        );
      })}
    </Tabs.List>
  );
  function fold(): void {
    setIsFolded(true);
    show({ pane: undefined, call: undefined });
  }
  return (
    <Tabs
      value={pane ?? (isWide ? null : "chat")}
      onChange={(value) => show({ pane: PANES.find((each) => each === value) })}
      keepMounted={false}
      className={css.screen}
    >
      <div className={css.header}>
        <TaskHeader />
      </div>
      {!isWide && list}
      <div className={css.columns}>
        {/* It stays mounted behind a pane, and so keeps its place. */}
        <section aria-label={t.chat} className={css.conversation} inert={!isWide && pane !== undefined}>
          <Conversation />
        </section>
        {!isWide && <Tabs.Panel value="chat">{null}</Tabs.Panel>}
        <div className={css.side} hidden={!isWide && !pane} data-rail={isRail || undefined}>
          {isWide && list}
          {isWide && pane && <IconButton className={css.fold} icon={PanelRightClose} label={t.fold} onClick={fold} />}
          {PANES.map((each) => {
            const { Content } = LOOKS[each];
            return (
              <Tabs.Panel key={each} value={each} className={css.pane}>
                <Boundary>
                  <Content />
                </Boundary>
              </Tabs.Panel>
            );
          })}
        </div>
      </div>
    </Tabs>
  );
}

/** With nothing to show beside it, the conversation has all the room. */
function useUsualPane(): Pane | undefined {
  const { actions, hasEarlier } = useTimeline();
  const { plan } = useTask();
  if (hasEarlier || [...actions.values()].some(({ call }) => !isTalk(call))) return "computer";
  return plan && "plan";
}
