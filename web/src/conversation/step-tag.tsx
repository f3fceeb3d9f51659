// Steps that run at once take turns in the conversation, so each has a colour and a name.
import { UnstyledButton } from "@mantine/core";
import { type CSSProperties, type ReactNode, useSyncExternalStore } from "react";
import { useWords } from "../base/words";
import { show, useFeed } from "../task/context";
import css from "./step-tag.module.css";
import { words } from "./words";

/** Neighbours are far apart, and none is the red or the orange of a fault. */
const HUES = [200, 305, 140, 255, 345, 105];

function useColourOf(step: string | undefined): CSSProperties {
  const { task } = useFeed();
  const place = useSyncExternalStore(task.subscribe, () => task.get()?.plan?.steps.findIndex(({ id }) => id === step));
  return { "--hue": HUES.at((place ?? -1) % HUES.length) } as CSSProperties;
}

export function StepTag({ step }: { step: string }) {
  return (
    <UnstyledButton className={css.tag} style={useColourOf(step)} onClick={() => show({ step })}>
      {useWords(words).step(step)}
    </UnstyledButton>
  );
}

export function InStep({ step, isNamed = true, children }: { step?: string; isNamed?: boolean; children: ReactNode }) {
  const colour = useColourOf(step);
  if (step === undefined) return <div className={css.row}>{children}</div>;
  return (
    <div className={css.row} data-in-step style={colour}>
      {isNamed && <StepTag step={step} />}
      <div className={css.inStep}>{children}</div>
    </div>
  );
}
