/** Asks for an optional message, forks the task after an event, and opens the fork. */
export function ForkDialog(_: { afterEvent: number; onClose(): void }) {
  return null;
}
