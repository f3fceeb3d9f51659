// Only the rows near the view are drawn, and earlier ones are fetched as it nears them.
import { Loader } from "@mantine/core";
import type { StoredEvent } from "@tenax/core/events";
import { ArrowDown } from "lucide-react";
import { type Ref, useCallback, useEffect, useImperativeHandle, useMemo, useState } from "react";
import { Virtuoso } from "react-virtuoso";
import { connection } from "../base/api";
import { useStore } from "../base/store";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { useFeed, useTimeline } from "../task/context";
import css from "./conversation.module.css";
import { Present } from "./present";
import { Row } from "./row";
import { rowsOf } from "./rows";
import { InStep } from "./step-tag";
import { useEndInView } from "./use-end-in-view";
import { words } from "./words";

/** Rows keep their numbers when earlier ones are put before them, so the first must start high. */
const FIRST_INDEX = 100_000_000;
const ROWS_IN_RESERVE = 10;
/** Enough to fill the tallest screen. */
const ROWS_AT_LEAST = 40;
const PARTS = { Header: Earlier, Footer: Present };
const keyOf = (_: number, { id }: StoredEvent) => id;

export function Transcript({ onlyStep, ref }: { onlyStep?: string; ref: Ref<{ goToEnd(): void }> }) {
  const t = useWords(words);
  const feed = useFeed();
  const timeline = useTimeline();
  const rows = useMemo(() => rowsOf(timeline, onlyStep), [timeline, onlyStep]);
  const [openedAt] = useState(timeline.events[0]?.id ?? 0);
  const firstIndex = FIRST_INDEX - (rows.findLastIndex(({ id }) => id < openedAt) + 1);
  const [scroller, setScroller] = useState<HTMLElement>();
  const { isAway, keepUp, goToEnd } = useEndInView(scroller);
  useImperativeHandle(ref, () => ({ goToEnd }));

  const [isNearTop, setIsNearTop] = useState(false);
  const isUp = useStore(connection) === "up";
  const wantsEarlier = isUp && timeline.hasEarlier && ((isAway && isNearTop) || rows.length < ROWS_AT_LEAST);
  const firstId = timeline.events[0]?.id;
  useEffect(() => {
    // A failure shows as a lost connection, and this runs again when that is back.
    if (wantsEarlier && firstId) feed.loadEarlier().catch(() => {});
  }, [feed, wantsEarlier, firstId]);

  return (
    <div className={css.transcript}>
      <Virtuoso
        data={rows}
        firstItemIndex={firstIndex}
        computeItemKey={keyOf}
        components={PARTS}
        defaultItemHeight={44}
        increaseViewportBy={1000}
        scrollerRef={useCallback(
          (element: HTMLElement | Window | null) => setScroller(element instanceof HTMLElement ? element : undefined),
          [],
        )}
        totalListHeightChanged={keepUp}
        rangeChanged={({ startIndex }) => setIsNearTop(startIndex - firstIndex < ROWS_IN_RESERVE)}
        itemContent={(index, stored) => {
          const { event } = stored;
          const before = rows[index - firstIndex - 1]?.event;
          return (
            <Row
              stored={stored}
              continues={before?.step === event.step}
              action={event.type === "tool_call" ? timeline.actions.get(event.data.id) : undefined}
              resolution={event.type === "pending" ? timeline.resolutions.get(event.data.id) : undefined}
            />
          );
        }}
      />
      {isAway && (
        <IconButton
          className={css.toEnd}
          icon={ArrowDown}
          label={t.toLatest}
          variant="default"
          size="lg"
          radius="xl"
          onClick={goToEnd}
        />
      )}
    </div>
  );
}

function Earlier() {
  const t = useWords(words);
  return (
    <div className={css.top}>
      {useTimeline().hasEarlier && (
        <InStep>
          <div className={css.notice}>
            <Loader size={14} color="gray" />
            {t.earlier}
          </div>
        </InStep>
      )}
    </div>
  );
}
