import { useCallback, useEffect, useRef, useState } from "react";

const NEAR_PIXELS = 40;

/**
 * Keeps the end of a growing list in view, until a person scrolls away from it. The list's own way to start at its end
 * pulls back someone who scrolls up at once.
 */
export function useEndInView(scroller: HTMLElement | undefined) {
  const isFollowing = useRef(true);
  const [isAway, setIsAway] = useState(false);

  const keepUp = useCallback(() => {
    if (isFollowing.current) scroller?.scrollTo({ top: scroller.scrollHeight });
  }, [scroller]);

  useEffect(() => {
    if (!scroller) return;
    let before = { top: 0, height: 0 };
    const onScroll = () => {
      const { scrollTop: top, scrollHeight: height, clientHeight } = scroller;
      if (height - top - clientHeight < NEAR_PIXELS) isFollowing.current = true;
      // The list itself moves up by as much as rows above turn out shorter than it guessed.
      else if (top < before.top - Math.max(0, before.height - height) - 1) isFollowing.current = false;
      before = { top, height };
      setIsAway(!isFollowing.current);
    };
    const resized = new ResizeObserver(() => {
      keepUp();
      onScroll();
    });
    resized.observe(scroller);
    scroller.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      resized.disconnect();
      scroller.removeEventListener("scroll", onScroll);
    };
  }, [scroller, keepUp]);

  function goToEnd(): void {
    isFollowing.current = true;
    keepUp();
  }
  return { isAway, keepUp, goToEnd };
}
