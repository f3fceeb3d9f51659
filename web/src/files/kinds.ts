// What a file's name says about how to show it.
import {
  ChartColumn,
  File,
  FileCode,
  FileImage,
  FileSpreadsheet,
  FileText,
  Globe,
  type LucideIcon,
} from "lucide-react";

const MIB = 1024 * 1024;
export const MAX_TEXT_BYTES = 2 * MIB;

export interface Kind {
  name: "chart" | "markdown" | "table" | "page" | "image" | "pdf" | "binary" | "text";
  icon: LucideIcon;
  /** A larger file has no preview. */
  maxBytes: number;
}

const TEXT: Kind = { name: "text", icon: FileCode, maxBytes: MAX_TEXT_BYTES };
const KINDS: [RegExp, Kind][] = [
  [/\.vl\.json$/i, { name: "chart", icon: ChartColumn, maxBytes: 10 * MIB }],
  [/\.(md|markdown)$/i, { name: "markdown", icon: FileText, maxBytes: MAX_TEXT_BYTES }],
  [/\.[ct]sv$/i, { name: "table", icon: FileSpreadsheet, maxBytes: 50 * MIB }],
  [/\.html?$/i, { name: "page", icon: Globe, maxBytes: 20 * MIB }],
  [/\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i, { name: "image", icon: FileImage, maxBytes: 50 * MIB }],
  [/\.pdf$/i, { name: "pdf", icon: FileText, maxBytes: 50 * MIB }],
  [/\.(xlsx?|ods|parquet)$/i, { name: "binary", icon: FileSpreadsheet, maxBytes: 0 }],
  [/\.(docx?|pptx?|zip|t?gz|tar|7z|sqlite|db|mp[34]|wav|mov|webm)$/i, { name: "binary", icon: File, maxBytes: 0 }],
  [/\.(txt|log)$/i, { ...TEXT, icon: FileText }],
];

export const kindOf = (path: string): Kind => KINDS.find(([pattern]) => pattern.test(path))?.[1] ?? TEXT;

/** It is drawn from text that a person may want to read. */
export const hasSource = (path: string): boolean =>
  ["chart", "markdown", "table", "page"].includes(kindOf(path).name) || /\.svg$/i.test(path);

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const extensionOf = (path: string): string => nameOf(path).split(".").at(-1)?.toLowerCase() ?? "";
