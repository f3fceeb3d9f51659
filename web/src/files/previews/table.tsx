import { Text, VisuallyHidden } from "@mantine/core";
import { clip } from "@tenax/core/text";
import { memo, useMemo } from "react";
import { useFormats } from "../../base/format";
import { useWords } from "../../base/words";
import { MAX_TEXT_BYTES } from "../kinds";
import { Note, Scrolls } from "../layout";
import type { Shown } from "../queries";
import { fileWords } from "../words";
import { tableOf } from "./csv";
import css from "./previews.module.css";
import { Source, WithText } from "./text";

const MAX_COLUMNS = 50;
/** A wide table has fewer rows, so that it is laid out as quickly. */
const MAX_CELLS = 15_000;
const MAX_CELL_CHARS = 500;
const NUMBER = /^[-+−]?[$€£¥]?\d[\d.,]*(e[-+]?\d+)?%?$/i;

export default function TablePreview({ file }: { file: Shown }) {
  return <WithText file={file}>{(text) => <Grid path={file.path} text={text} />}</WithText>;
}

const Grid = memo(function Grid({ path, text }: { path: string; text: string }) {
  const t = useWords(fileWords);
  const { number } = useFormats();
  const table = useMemo(() => tableOf(text), [text]);
  if (!table) {
    return (
      <>
        <Source path={path} text={clip(text, MAX_TEXT_BYTES)} />
        <Note>{t.badTable}</Note>
      </>
    );
  }
  const width = Math.max(table.header.length, ...table.rows.map(({ length }) => length));
  const columns = Array.from({ length: Math.min(width, MAX_COLUMNS) }, (_, index) => ({
    index,
    align: table.rows.every((row) => !row[index] || NUMBER.test(row[index])) ? ("right" as const) : undefined,
  }));
  const rows = table.rows.slice(0, MAX_CELLS / columns.length).map((cells, index) => ({ cells, place: index + 1 }));
  const cellsOf = (Cell: "th" | "td", cells: string[]) =>
    columns.map(({ index, align }) => (
      <Cell key={index} style={{ textAlign: align }}>
        <div>{clip(cells[index] ?? "", MAX_CELL_CHARS)}</div>
      </Cell>
    ));
  return (
    <>
      <Scrolls>
        {table.captions.length > 0 && (
          <Text size="sm" px="sm" py="xs" className={css.captions}>
            {clip(table.captions.join("\n"), 10 * MAX_CELL_CHARS)}
          </Text>
        )}
        <table className={css.table}>
          <thead>
            <tr>
              <th>
                <VisuallyHidden>{t.row}</VisuallyHidden>
              </th>
              {cellsOf("th", table.header)}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ cells, place }) => (
              <tr key={place}>
                <th scope="row">{place}</th>
                {cellsOf("td", cells)}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolls>
      <Note>
        {(table.isCut || rows.length < table.rows.length ? t.firstRows : t.rows)(number(rows.length))}
        {width > MAX_COLUMNS && ` · ${t.firstColumns(MAX_COLUMNS, number(width))}`}
      </Note>
    </>
  );
});
