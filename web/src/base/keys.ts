import type { KeyboardEvent } from "react";

/** Safari ends a composition before it reports the Enter that confirmed it, which then has only this code to show it. */
const COMPOSING = 229;

/** A phone's keyboard has no Shift+Enter, so Enter starts a line there. */
export const isTouch = (): boolean => matchMedia("(pointer: coarse)").matches;

/** An Enter that is meant to send, and not to take an input method's candidate or to start a line. */
export const isSendKey = ({ key, shiftKey, nativeEvent }: KeyboardEvent): boolean =>
  key === "Enter" && !shiftKey && !nativeEvent.isComposing && nativeEvent.keyCode !== COMPOSING && !isTouch();
