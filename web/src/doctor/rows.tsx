import { Paper } from "@mantine/core";
import type { ReactNode } from "react";
import css from "./rows.module.css";

/** A card of `li` elements, with a hairline between them. */
export function Rows({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Paper withBorder component="ul" aria-label={label} className={css.rows}>
      {children}
    </Paper>
  );
}
