import { ActionIcon, Box, Text, Tooltip } from "@mantine/core";
import { useFocusTrap, useMergedRef } from "@mantine/hooks";
import { formatBytes } from "@tenax/core/text";
import { ArrowLeft, CodeXml, Download, Eye, FileQuestionMark, Maximize2, Minimize2 } from "lucide-react";
import { Suspense, useEffect, useRef, useState } from "react";
import { fileUrl, isNotFound } from "../base/api";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { Boundary } from "../parts/boundary";
import { IconButton } from "../parts/buttons";
import { Empty, Loaded, Loading } from "../parts/states";
import { show, useFeed } from "../task/context";
import css from "./files.module.css";
import { folderOf, hasSource, nameOf } from "./kinds";
import { Bar } from "./layout";
import { Preview } from "./previews/preview";
import { useStat } from "./queries";
import { fileWords } from "./words";

/** One file, over the list or over the whole page. */
export function Viewer({ path }: { path: string }) {
  const t = useWords(fileWords);
  const { id: taskId } = useFeed();
  const stat = useStat(taskId, path);
  const isGone = isNotFound(stat.error);
  const found = isGone ? undefined : stat.data;
  const [showsSource, setShowsSource] = useState(false);
  const [isFull, setIsFull] = useState(false);
  const self = useRef<HTMLElement>(null);
  useEffect(() => {
    // What opened the file may now be hidden. A link that is still in view keeps the focus.
    const { activeElement, body } = document;
    if (activeElement === body || activeElement?.closest("[inert]")) self.current?.focus();
  }, []);
  const back = () => show({ file: undefined });
  return (
    <section
      ref={useMergedRef(self, useFocusTrap(isFull))}
      aria-label={path}
      {...(isFull && { role: "dialog", "aria-modal": true })}
      tabIndex={-1}
      className={css.layer}
      onKeyDown={({ key }) => key === "Escape" && (isFull ? setIsFull(false) : back())}
    >
      <Bar>
        <IconButton icon={ArrowLeft} label={t.back} onClick={back} />
        <Box flex={1} miw={0} title={path}>
          <Text size="sm" fw={600} lh={1.3} truncate>
            {nameOf(path)}
          </Text>
          <Text size="xs" c="dimmed" lh={1.3} truncate>
            {[found && formatBytes(found.size), folderOf(path)].filter(Boolean).join(" · ")}
          </Text>
        </Box>
        {found && hasSource(path) && (
          <IconButton
            icon={showsSource ? Eye : CodeXml}
            label={showsSource ? t.showPreview : t.showSource}
            onClick={() => setShowsSource(!showsSource)}
          />
        )}
        {found && <DownloadLink taskId={taskId} path={path} />}
        <IconButton
          data-autofocus
          icon={isFull ? Minimize2 : Maximize2}
          label={isFull ? t.shrink : t.enlarge}
          onClick={() => setIsFull(!isFull)}
        />
      </Bar>
      {isGone ? (
        <Empty icon={FileQuestionMark} title={t.gone}>
          {t.goneAdvice}
        </Empty>
      ) : (
        <Boundary key={String(showsSource)}>
          <Suspense fallback={<Loading />}>
            <Loaded query={stat}>
              {(now) => <Preview file={{ taskId, path, ...now }} showsSource={showsSource} />}
            </Loaded>
          </Suspense>
        </Boundary>
      )}
    </section>
  );
}

function DownloadLink({ taskId, path }: { taskId: string; path: string }) {
  const { download } = useWords(commonWords);
  return (
    <Tooltip label={download}>
      <ActionIcon component="a" href={fileUrl(taskId, path)} download={nameOf(path)} aria-label={download}>
        <Download size={16} />
      </ActionIcon>
    </Tooltip>
  );
}
