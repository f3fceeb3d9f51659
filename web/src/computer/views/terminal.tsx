import { objectOf, textOf } from "@tenax/core/json";
import { memo, type ReactNode, useLayoutEffect, useRef, useSyncExternalStore } from "react";
import { useWords } from "../../base/words";
import { Code } from "../../parts/code";
import { Visible } from "../../parts/visible";
import { useFeed } from "../../task/context";
import type { Action } from "../../task/timeline";
import { spansOf } from "../ansi";
import { exitIn } from "../results";
import { computerWords } from "../words";
import css from "./terminal.module.css";

/** Of a flood only the end is drawn. A result is shorter than this. */
const MAX_SHOWN_CHARS = 24_000;
const NEAR_END_PX = 24;

export function CommandView({ action, needsApproval }: { action: Action; needsApproval: boolean }) {
  const t = useWords(computerWords);
  const { call, result, endedAt } = action;
  const args = objectOf(call.arguments);
  const live = useLiveOutput(call.id);
  const { output, code } = result ? exitIn(result.text) : { output: live };
  const silence = result ? t.noOutput : endedAt ? t.noResult : needsApproval ? t.awaitsApproval : t.awaitingOutput;
  return (
    <>
      {call.name === "python_execute" && (
        <div className={css.code}>
          <Code text={textOf(args.code)} language="python" wraps />
        </div>
      )}
      <Terminal output={output} silence={silence} command={call.name === "bash" ? textOf(args.command) : undefined}>
        {code && (
          <div className={css.exit} data-failed={code !== "0" || undefined}>
            {t.exitCode(code)}
          </div>
        )}
      </Terminal>
    </>
  );
}

export function LiveTerminal({ id }: { id: string }) {
  return <Terminal output={useLiveOutput(id)} />;
}

/** Unlike `useLive`, it draws nothing again for another step's tokens. */
function useLiveOutput(id: string): string {
  const { live } = useFeed();
  const read = () => live.get().find(({ data }) => data.id === id && data.kind === "output")?.data.text ?? "";
  return useSyncExternalStore(live.subscribe, read);
}

interface Props {
  command?: string;
  output: string;
  /** What stands there while there is no output. */
  silence?: string;
  children?: ReactNode;
}

function Terminal({ command, output, silence, children }: Props) {
  const t = useWords(computerWords);
  const screen = useRef<HTMLElement>(null);
  const sticks = useRef(true);
  const lastTop = useRef(0);
  const shown = endOf(output);
  useLayoutEffect(() => {
    if (!sticks.current || !screen.current) return;
    screen.current.scrollTop = screen.current.scrollHeight;
    lastTop.current = screen.current.scrollTop;
  });
  return (
    <div className={css.terminal}>
      {command && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <pre className={css.command} tabIndex={0}>
          <Visible text={command} />
        </pre>
      )}
      <section
        ref={screen}
        className={css.screen}
        aria-label={t.output}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: as above
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
          sticks.current = isAtEnd || (sticks.current && scrollTop >= lastTop.current);
          lastTop.current = scrollTop;
        }}
      >
        {shown.length < output.length && <div className={css.aside}>{t.earlierOutput}</div>}
        {output ? <Coloured text={shown} /> : <div className={css.aside}>{silence}</div>}
      </section>
      {children}
    </div>
  );
}

/** From the start of a line where there is one, so that no escape is cut in two. */
function endOf(output: string): string {
  if (output.length <= MAX_SHOWN_CHARS) return output;
  return output.slice(-MAX_SHOWN_CHARS).replace(/^.{0,2000}[\r\n]/, "");
}

const Coloured = memo(function Coloured({ text }: { text: string }) {
  return (
    <pre>
      {spansOf(text).map((span, at) => (
        <span key={at} style={span.look}>
          {span.text}
        </span>
      ))}
    </pre>
  );
});
