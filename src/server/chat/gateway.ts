// Runs each chat service that is set up, for as long as this process holds its lease.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import { chatServicesOf } from "../../settings/chat.js";
import { ChatLease, RENEW_MS } from "../../store/chat-lease.js";
import type { Chat } from "./chat.js";
import type { Desk } from "./desk.js";
import { openChat } from "./services.js";

const CONTEND_MS = 1000;

export async function runChats({ home, tasks }: Pick<Desk, "home" | "tasks">, signal: AbortSignal): Promise<void> {
  await Promise.all(
    chatServicesOf(home.settings.chat).map(([service, members]) =>
      runChat({ home, tasks, service, members }, () => openChat(service, home), signal),
    ),
  );
}

export async function runChat(desk: Desk, open: () => Promise<Chat>, signal: AbortSignal): Promise<void> {
  const { home, service } = desk;
  const lease = new ChatLease(home.journal.access, service);
  const complain = (error: unknown) => {
    if (!signal.aborted)
      home.log.warn(`The chat service ${service} cannot run, and is tried again: ${messageOf(error)}`);
    return undefined;
  };
  let term: { ending: AbortController; done: Promise<unknown> } | undefined;
  let heldUntil = 0;
  while (!signal.aborted) {
    // A journal that cannot be written for a moment does not end the term.
    heldUntil = (await lease.hold().catch((error) => complain(error) ?? heldUntil)) ?? 0;
    const isHeld = heldUntil > Date.now();
    if (term && !isHeld) term.ending.abort();
    if (!term && isHeld) {
      const ending = new AbortController();
      const done = serve(desk, open, AbortSignal.any([signal, ending.signal])).catch(complain);
      term = { ending, done: done.finally(() => (term = undefined)) };
    }
    await sleep(isHeld ? RENEW_MS : CONTEND_MS, undefined, { signal }).catch(() => {});
  }
  await term?.done;
  await lease.release().catch(complain);
}

async function serve(desk: Desk, open: () => Promise<Chat>, signal: AbortSignal): Promise<void> {
  const [{ Reception }, { Courier }] = await Promise.all([import("./reception.js"), import("./courier.js")]);
  const chat = await open();
  const courier = new Courier(desk, chat, signal);
  try {
    if (!signal.aborted) chat.listen?.(new Reception(desk));
    await courier.run();
  } finally {
    await chat.close();
  }
}
