// biome-ignore-all lint/suspicious/noArrayIndexKey: rows and columns are known only by their place
import { Table } from "@mantine/core";
import { textOf } from "@tenax/core/json";
import { Code } from "../../parts/code";
import { tableIn } from "../results";
import { OpenFile, Picture } from "./file";
import { Note, PlainText, PlainView, type ViewProps } from "./plain";
import css from "./views.module.css";

const NUMBER = /^(-?[\d.]+(e[-+]?\d+)?|NULL)$/i;

export function SqlView({ args, result }: ViewProps) {
  const query = textOf(args.query ?? args.sql);
  const table = tableIn(result.text);
  return (
    <>
      {query && <Code text={query} language="sql" wraps />}
      {table ? <Rows {...table} /> : <PlainText text={result.text} />}
    </>
  );
}

function Rows({ columns, rows, notes }: NonNullable<ReturnType<typeof tableIn>>) {
  const sides = columns.map((_, at) => (rows.every((row) => NUMBER.test(row[at] ?? "")) ? "right" : "left"));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className={css.table} tabIndex={0}>
        <Table tabularNums borderColor="var(--line)" fz={13} horizontalSpacing="sm">
          <Table.Thead bg="var(--sunken)">
            <Table.Tr>
              {columns.map((name, at) => (
                <Table.Th key={at} ta={sides[at]} fw={600}>
                  {name}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row, line) => (
              <Table.Tr key={line}>
                {row.map((cell, at) => (
                  <td key={at} style={{ textAlign: sides[at] }} data-null={cell === "NULL" || undefined}>
                    {cell}
                  </td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      <Note>{notes}</Note>
    </>
  );
}

export function ChartView({ args, result }: ViewProps) {
  if (!result.chart) return <PlainView args={args} result={result} />;
  const path = result.chart.replace(/\.vl\.json$/, ".png");
  return (
    <>
      <Picture path={path} call={result.id} alt={textOf(args.title) || path} />
      <Note>{result.text}</Note>
      <OpenFile path={path} />
    </>
  );
}
