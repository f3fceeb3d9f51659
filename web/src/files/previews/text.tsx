import { Box } from "@mantine/core";
import { decodedText } from "@tenax/core/encoding";
import { type ReactNode, useMemo } from "react";
import { useWords } from "../../base/words";
import { Chart } from "../../parts/chart";
import { Code } from "../../parts/code";
import { MAX_MARKDOWN_CHARS, Markdown, WorkspaceContext } from "../../parts/markdown";
import { Loaded } from "../../parts/states";
import { show } from "../../task/context";
import { extensionOf, folderOf } from "../kinds";
import { Scrolls } from "../layout";
import { type Shown, useContent } from "../queries";
import { fileWords } from "../words";
import { NoPreview } from "./no-preview";

const PROSE = ["txt", "log", "md", "markdown"];

const decoded = (bytes: Uint8Array) => ({ text: decodedText(bytes)?.replace(/\r\n?/g, "\n") });

export function WithText({ file, children }: { file: Shown; children(text: string): ReactNode }) {
  const t = useWords(fileWords);
  return (
    <Loaded query={useContent(file, decoded)}>
      {({ text }) => (text === undefined ? <NoPreview file={file} reason={t.notText} /> : children(text))}
    </Loaded>
  );
}

export function Source({ path, text }: { path: string; text: string }) {
  const extension = extensionOf(path);
  return (
    <Scrolls p="sm">
      <Code text={text} language={extension} wraps={PROSE.includes(extension)} />
    </Scrolls>
  );
}

export function TextPreview({ file }: { file: Shown }) {
  return <WithText file={file}>{(text) => <Source path={file.path} text={text} />}</WithText>;
}

export function MarkdownPreview({ file }: { file: Shown }) {
  const { taskId, path } = file;
  const workspace = useMemo(
    () => ({ taskId, folder: folderOf(path), openFile: (other: string) => show({ file: other }) }),
    [taskId, path],
  );
  return (
    <WithText file={file}>
      {(text) =>
        text.length > MAX_MARKDOWN_CHARS ? (
          <Source path={path} text={text} />
        ) : (
          <Scrolls>
            <Box maw={800} mx="auto" p="lg">
              <WorkspaceContext value={workspace}>
                <Markdown text={text} />
              </WorkspaceContext>
            </Box>
          </Scrolls>
        )
      }
    </WithText>
  );
}

export function ChartPreview({ file }: { file: Shown }) {
  return (
    <WithText file={file}>
      {(spec) => (
        <Scrolls p="sm">
          <Chart spec={spec} />
        </Scrolls>
      )}
    </WithText>
  );
}
