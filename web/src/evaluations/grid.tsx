import { Paper, Table } from "@mantine/core";
import type { ReactNode } from "react";
import { useWords } from "../base/words";
import css from "./report.module.css";
import { words } from "./words";

const COLUMN_WIDTH = 112;

interface Props {
  label: string;
  firstHeading: string;
  variants: { name: string }[];
  children: ReactNode;
}

/** A table with a column for each variant, so that those of a report line up. It scrolls sideways if it must. */
export function Grid({ label, firstHeading, variants, children }: Props) {
  const t = useWords(words);
  return (
    <Paper withBorder role="region" aria-label={label} tabIndex={0} className={css.grid}>
      <Table layout="fixed" miw={(variants.length + 1) * COLUMN_WIDTH} borderColor="var(--line)" verticalSpacing={8}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>{firstHeading}</Table.Th>
            {variants.map(({ name }) => (
              <Table.Th key={name}>{variants.length > 1 ? name : t.result}</Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>{children}</Table.Tbody>
      </Table>
    </Paper>
  );
}
