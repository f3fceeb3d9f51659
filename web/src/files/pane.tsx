import { SegmentedControl } from "@mantine/core";
import { useDidUpdate } from "@mantine/hooks";
import { useRef, useState } from "react";
import { useWords } from "../base/words";
import { useTask, useView } from "../task/context";
import { Changes } from "./changes";
import css from "./files.module.css";
import { FileList } from "./list";
import { useRefresh } from "./queries";
import { Viewer } from "./viewer";
import { fileWords } from "./words";

export function FilesPane() {
  const t = useWords(fileWords);
  const { repo } = useTask();
  const { file } = useView();
  const [view, setView] = useState<"files" | "changes">("files");
  const behind = useRef<HTMLDivElement>(null);
  useRefresh();
  useDidUpdate(() => {
    if (!file) behind.current?.querySelector<HTMLElement>("[role=tree]")?.focus();
  }, [file]);
  return (
    <div className={css.pane}>
      {/* It stays mounted behind a file, and so keeps its place. */}
      <div ref={behind} className={css.layer} inert={Boolean(file)}>
        {repo && (
          <SegmentedControl
            size="xs"
            mx={10}
            mt={10}
            flex="none"
            value={view}
            onChange={setView}
            data={(["files", "changes"] as const).map((value) => ({ value, label: t[value] }))}
          />
        )}
        {view === "files" ? <FileList isInView={!file} /> : <Changes />}
      </div>
      {file && <Viewer key={file} path={file} />}
    </div>
  );
}
