import { Button, TextInput, Tooltip } from "@mantine/core";
import type { FileList as Listed } from "@tenax/core/files";
import { wordsIn } from "@tenax/core/task-search";
import { Download, FolderOpen, Search, SearchX } from "lucide-react";
import { useDeferredValue, useMemo, useState } from "react";
import { api, taskUrl } from "../base/api";
import { useFormats } from "../base/format";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { Empty, Loaded } from "../parts/states";
import { show, useFeed, useTask } from "../task/context";
import { Bar, Note } from "./layout";
import { useFileList } from "./queries";
import { matching, type Row, rowsOf, treeOf } from "./rows";
import { Tree } from "./tree";
import { fileWords } from "./words";

export function FileList({ isInView }: { isInView: boolean }) {
  const t = useWords(fileWords);
  const query = useFileList(useFeed().id, isInView);
  return (
    <Loaded query={query}>
      {(listed) =>
        listed.files.length > 0 ? (
          <Files {...listed} />
        ) : (
          <Empty icon={FolderOpen} title={t.noFiles}>
            {t.noFilesAdvice}
          </Empty>
        )
      }
    </Loaded>
  );
}

function Files({ files, isCut }: Listed) {
  const t = useWords(fileWords);
  const { number } = useFormats();
  const [typed, setTyped] = useState("");
  const { rows, toggle } = useRows({ files, isCut }, useDeferredValue(typed).trim());
  return (
    <>
      <Bar>
        <TextInput
          type="search"
          size="xs"
          flex={1}
          aria-label={t.filter}
          placeholder={t.filter}
          leftSection={<Search size={14} />}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <DownloadAll />
      </Bar>
      {rows.length > 0 ? (
        <Tree rows={rows} onChoose={(row) => (row.children ? toggle(row) : show({ file: row.path }))} />
      ) : (
        <Empty icon={SearchX} title={t.noMatch}>
          {t.noMatchAdvice}
        </Empty>
      )}
      <Note>{isCut ? t.isCut(number(files.length)) : `${t.count(number(files.length))} · ${t.unlisted}`}</Note>
    </>
  );
}

/** A folder starts open if it leads to a result or a match. What a person folds is kept for each filter. */
function useRows({ files, isCut }: Listed, filter: string) {
  const { files: results } = useTask();
  const [chosen, setChosen] = useState(new Map<string, boolean>());
  const tree = useMemo(() => {
    const listed = new Set(files.map(({ path }) => path));
    return treeOf(isCut ? [...files, ...results.filter(({ path }) => !listed.has(path))] : files, results);
  }, [files, isCut, results]);
  const rows = useMemo(
    () =>
      rowsOf(
        filter ? matching(tree, wordsIn(filter)) : tree,
        ({ path, isResult }) => chosen.get(`${filter}\0${path}`) ?? (isResult || filter !== ""),
      ),
    [tree, filter, chosen],
  );
  return { rows, toggle: ({ path, isOpen }: Row) => setChosen(new Map(chosen).set(`${filter}\0${path}`, !isOpen)) };
}

/** It asks first, because a browser does not say why a download was refused. */
function DownloadAll() {
  const t = useWords(fileWords);
  const { id } = useFeed();
  const download = useCommand(() => api.files.checkArchive(id), {
    onSuccess: () => Object.assign(document.createElement("a"), { href: taskUrl(id, "archive"), download: "" }).click(),
  });
  return (
    <Tooltip label={t.zipHolds} multiline maw={260}>
      <Button
        size="xs"
        variant="default"
        leftSection={<Download size={14} />}
        loading={download.isPending}
        onClick={() => download.mutate()}
      >
        {t.downloadAll}
      </Button>
    </Tooltip>
  );
}
