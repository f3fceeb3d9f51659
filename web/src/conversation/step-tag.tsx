// Steps that run at once take turns in the conversation, so each has a colour and a name.
import { UnstyledButton } from "@mantine/core";
import type { CSSProperties, ReactNode } from "react";
import { useWords } from "../base/words";
import { show } from "../task/context";
import css from "./step-tag.module.css";
import { words } from "./words";

/** Neighbours in a plan, such as 1 and 2, get hues far apart. */
function colourOf(step: string): CSSProperties {
  const sum = [...step].reduce((total, character) => total + (character.codePointAt(0) ?? 0), 0);
  return { "--hue": 190 + ((sum * 67) % 170) } as CSSProperties;
}

export function StepTag({ step }: { step: string }) {
  return (
    <UnstyledButton className={css.tag} style={colourOf(step)} onClick={() => show({ step })}>
      {useWords(words).step(step)}
    </UnstyledButton>
  );
}

export function InStep({ step, isNamed = true, children }: { step?: string; isNamed?: boolean; children: ReactNode }) {
  if (step === undefined) return <div className={css.row}>{children}</div>;
  return (
    <div className={css.row} data-in-step style={colourOf(step)}>
      {isNamed && <StepTag step={step} />}
      <div className={css.inStep}>{children}</div>
    </div>
  );
}
