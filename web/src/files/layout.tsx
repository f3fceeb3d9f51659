import { Box, type BoxProps } from "@mantine/core";
import type { ReactNode } from "react";
import css from "./files.module.css";

export const Bar = ({ children }: { children: ReactNode }) => <div className={css.bar}>{children}</div>;

/** A line under the content, on what it leaves out. */
export const Note = ({ children }: { children: ReactNode }) => <div className={css.note}>{children}</div>;

/** Takes the room that is left. */
export const Scrolls = (props: BoxProps & { children: ReactNode }) => (
  <Box tabIndex={0} className={css.scrolls} {...props} />
);
