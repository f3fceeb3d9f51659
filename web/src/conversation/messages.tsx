import { Spoiler, VisuallyHidden } from "@mantine/core";
import type { EventData } from "@tenax/core/events";
import { ChevronRight } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { Markdown } from "../parts/markdown";
import { FileCards } from "./file-cards";
import css from "./messages.module.css";
import { words } from "./words";

type Message = Omit<EventData["message"], "role">;

export function PersonSaid({ text, files = [] }: Message) {
  const t = useWords(words);
  const common = useWords(commonWords);
  return (
    <div className={css.person}>
      <div className={css.bubble}>
        <VisuallyHidden>{t.you}</VisuallyHidden>
        <Spoiler maxHeight={320} showLabel={common.showMore} hideLabel={common.close} transitionDuration={0}>
          {text}
        </Spoiler>
      </div>
      <FileCards files={files} />
    </div>
  );
}

export function AgentSaid({ text, reasoning, isLive }: Message & { isLive?: boolean }) {
  const t = useWords(words);
  const [isOpen, setIsOpen] = useState(false);
  // A long reply is read again with each batch of tokens, and typing must not wait for that.
  const shown = useDeferredValue(text);
  return (
    <div className={css.agent}>
      {reasoning && (
        <details className={css.reasoning} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
          <summary>
            <ChevronRight size={14} />
            {isLive && !text ? t.thinking : t.reasoning}
          </summary>
          {isOpen && <p>{reasoning}</p>}
        </details>
      )}
      {text && <Markdown text={shown} />}
    </div>
  );
}
