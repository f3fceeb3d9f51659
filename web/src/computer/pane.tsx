import { hasEnded } from "@tenax/core/task";
import { Monitor, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { useWords } from "../base/words";
import { Boundary } from "../parts/boundary";
import { Empty, Failed, Loading } from "../parts/states";
import { useTask, useTimeline, useView } from "../task/context";
import { isUnderWay, shownActions } from "./follow";
import css from "./pane.module.css";
import { Scrubber } from "./scrubber";
import { ActionTitle, OwnCommandTitle } from "./title";
import { useFollowed, useOutputWithoutCall, useSearchBack } from "./use-shown";
import { ActionView } from "./views/action";
import { LiveTerminal } from "./views/terminal";
import { computerWords } from "./words";

export function ComputerPane() {
  const { actions: byId } = useTimeline();
  const { pending } = useTask();
  const actions = useMemo(() => shownActions(byId), [byId]);
  // The address is written only when the slider rests, because browsers limit how often that may happen.
  const [scrubbed, setScrubbed] = useState<string>();
  const { call } = useView();
  const chosen = scrubbed ?? call;
  const followed = useFollowed(actions);
  const search = useSearchBack(call);
  const outputId = useOutputWithoutCall();
  const action = chosen ? byId.get(chosen) : followed;
  const approval = action && pending.find(({ callId }) => callId === action.call.id);
  return (
    <div className={css.pane}>
      {outputId && !chosen && !isUnderWay(action) ? (
        <>
          <OwnCommandTitle />
          <LiveTerminal key={outputId} id={outputId} />
        </>
      ) : action ? (
        <>
          <ActionTitle action={action} />
          <Boundary key={action.call.id}>
            <ActionView action={action} needsApproval={Boolean(approval)} proposed={approval?.diff} />
          </Boundary>
        </>
      ) : (
        <NoAction isChosen={Boolean(chosen)} {...search} />
      )}
      {(actions.length > 0 || chosen) && (
        <Scrubber actions={actions} shown={action} isFollowing={!chosen} onScrub={setScrubbed} />
      )}
    </div>
  );
}

function NoAction({ isChosen, isSearching, error, retry }: { isChosen: boolean } & ReturnType<typeof useSearchBack>) {
  const t = useWords(computerWords);
  const isOver = hasEnded(useTask().status);
  if (isSearching) return error ? <Failed error={error} retry={retry} /> : <Loading />;
  if (isChosen) {
    return (
      <Empty icon={SearchX} title={t.missing}>
        {t.missingAdvice}
      </Empty>
    );
  }
  return (
    <Empty icon={Monitor} title={isOver ? t.unused : t.idle}>
      {isOver ? t.unusedAdvice : t.idleAdvice}
    </Empty>
  );
}
