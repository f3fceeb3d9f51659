import { Text } from "@mantine/core";
import { Dot } from "lucide-react";
import { type ShownStatus, StatusIcon } from "../parts/status";
import css from "./plan.module.css";

/** A step in one line. */
export function StepLine({ status, title, note }: { status?: ShownStatus; title: string; note?: string }) {
  return (
    <span className={css.line}>
      {status ? <StatusIcon status={status} size={14} /> : <Dot size={14} style={{ flex: "none" }} />}
      <span>
        {title}
        {note && <Text span inherit c="dimmed">{` · ${note}`}</Text>}
      </span>
    </span>
  );
}
