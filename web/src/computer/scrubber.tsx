import { Button, Slider, Text } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { hasEnded } from "@tenax/core/task";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useFormats } from "../base/format";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { show, useFeed, useTask, useTimeline } from "../task/context";
import type { Action } from "../task/timeline";
import { shownActions } from "./follow";
import css from "./pane.module.css";
import { computerWords } from "./words";

const REST_MS = 150;

interface Props {
  actions: Action[];
  shown?: Action;
  isFollowing: boolean;
  /** The call under the slider while that moves. */
  onScrub(call: string | undefined): void;
}

export function Scrubber({ actions, shown, isFollowing, onScrub }: Props) {
  const t = useWords(computerWords);
  const { number } = useFormats();
  const feed = useFeed();
  const { hasEarlier } = useTimeline();
  const isOver = hasEnded(useTask().status);
  const last = actions.length - 1;
  const at = shown ? actions.indexOf(shown) : last;
  const total = `${number(actions.length)}${hasEarlier ? "+" : ""}`;
  const choose = (call: string | undefined): void => {
    chooseAtRest.cancel();
    show({ call });
    onScrub(undefined);
  };
  const chooseAtRest = useDebouncedCallback(choose, REST_MS);
  const goTo = (index: number) => choose(actions[index]?.call.id);
  const earlier = useCommand(async () => {
    const loaded = () => shownActions(feed.timeline.get().actions).map(({ call }) => call.id);
    const [first = ""] = loaded();
    while (loaded()[0] === first && feed.timeline.get().hasEarlier) await feed.loadEarlier();
    show({ call: loaded()[loaded().indexOf(first) - 1] ?? first });
  });
  return (
    <div className={css.scrubber}>
      <IconButton
        icon={ChevronLeft}
        label={t.previous}
        disabled={at <= 0 && !hasEarlier}
        loading={earlier.isPending}
        onClick={() => (at > 0 ? goTo(at - 1) : earlier.mutate())}
      />
      <IconButton icon={ChevronRight} label={t.next} disabled={at >= last} onClick={() => goTo(at + 1)} />
      <Slider
        flex={1}
        mx={8}
        size={4}
        thumbSize={14}
        label={null}
        thumbLabel={t.actions}
        thumbValueText={t.position(number(at + 1), total)}
        min={last > 0 ? 0 : last - 1}
        max={last}
        value={at}
        disabled={last < 1}
        opacity={last < 1 ? 0.3 : 1}
        onChange={(index) => {
          onScrub(actions[index]?.call.id);
          chooseAtRest(actions[index]?.call.id);
        }}
      />
      <Text size="xs" c="dimmed" className={css.count}>
        {number(at + 1)} / {total}
      </Text>
      <div className={css.mode}>
        {isFollowing && !isOver ? (
          <span className={css.live}>{t.live}</span>
        ) : (
          <Button variant="default" size="compact-xs" h={26} disabled={isFollowing} onClick={() => choose(undefined)}>
            {isOver ? t.toLatest : t.toLive}
          </Button>
        )}
      </div>
    </div>
  );
}
