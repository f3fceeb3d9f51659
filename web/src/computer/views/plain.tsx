// The view of any call: what it was given, and what came back.
import { Stack, Text } from "@mantine/core";
import type { EventData } from "@tenax/core/events";
import { type JsonObject, tryParseJson } from "@tenax/core/json";
import type { ReactNode } from "react";
import { useWords } from "../../base/words";
import { Code } from "../../parts/code";
import { computerWords } from "../words";
import css from "./views.module.css";

export interface ViewProps {
  args: JsonObject;
  result: EventData["tool_result"];
}

export function PlainView({ args, result }: ViewProps) {
  return (
    <>
      <Arguments args={args} />
      <Labelled label={useWords(computerWords).result}>
        <PlainText text={result.text} />
      </Labelled>
    </>
  );
}

export function Arguments({ args }: { args: JsonObject }) {
  const t = useWords(computerWords);
  const given = Object.entries(args);
  if (given.length === 0) return null;
  return (
    <Labelled label={t.arguments}>
      <dl className={css.arguments}>
        {given.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</dd>
          </div>
        ))}
      </dl>
    </Labelled>
  );
}

export function PlainText({ text }: { text: string }) {
  return <Code text={text} language={tryParseJson(text) ? "json" : undefined} wraps />;
}

export function Note({ children }: { children: ReactNode }) {
  return <div className={css.note}>{children}</div>;
}

function Labelled({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Stack gap={6}>
      <Text component="h3" size="xs" fw={600} c="dimmed">
        {label}
      </Text>
      {children}
    </Stack>
  );
}
