import { formatBytes } from "@tenax/core/text";
import { File } from "lucide-react";
import { type ComponentType, lazy } from "react";
import { useWords } from "../../base/words";
import { Empty } from "../../parts/states";
import { type Kind, kindOf, MAX_TEXT_BYTES } from "../kinds";
import type { Shown } from "../queries";
import { fileWords } from "../words";
import { ImagePreview } from "./image";
import { NoPreview } from "./no-preview";
import { PagePreview } from "./page";
import { ChartPreview, MarkdownPreview, TextPreview } from "./text";

const PREVIEWS: Record<Exclude<Kind["name"], "binary">, ComponentType<{ file: Shown }>> = {
  text: TextPreview,
  markdown: MarkdownPreview,
  chart: ChartPreview,
  image: ImagePreview,
  page: PagePreview,
  table: lazy(() => import("./table")),
  pdf: lazy(() => import("./pdf")),
};

export function Preview({ file, showsSource }: { file: Shown; showsSource: boolean }) {
  const t = useWords(fileWords);
  const { name, maxBytes } = showsSource ? { name: "text" as const, maxBytes: MAX_TEXT_BYTES } : kindOf(file.path);
  if (file.size === 0) return <Empty icon={File} title={t.isEmpty} />;
  if (name === "binary") return <NoPreview file={file} reason={t.notText} />;
  if (file.size > maxBytes) return <NoPreview file={file} reason={t.tooLarge(formatBytes(maxBytes))} />;
  const Content = PREVIEWS[name];
  return <Content file={file} />;
}
