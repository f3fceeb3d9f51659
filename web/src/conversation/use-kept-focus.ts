import { type RefObject, useEffect } from "react";
import { isTouch } from "../base/keys";
import { useTask, useView } from "../task/context";

/**
 * A button that has done its work is often gone, and the keyboard would start again from the top of the page. It goes
 * on from what is asked next, or else from the message box: never from a button, which a second Enter would press.
 */
export function useKeptFocus(box: RefObject<HTMLElement | null>): void {
  const task = useTask();
  const { step } = useView();
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the changes that take buttons away
  useEffect(() => {
    if (document.activeElement !== document.body || isTouch()) return;
    (document.querySelector<HTMLElement>("[data-pending]") ?? box.current)?.focus({ preventScroll: true });
  }, [task, step, box]);
}
