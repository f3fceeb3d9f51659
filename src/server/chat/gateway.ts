// Runs each chat service that is set up, for as long as this process holds its lease.
import { messageOf } from "../../core/errors.js";
import { chatServicesOf } from "../../settings/chat.js";
import { Lease } from "../../store/lease.js";
import type { Chat } from "./chat.js";
import type { Desk } from "./desk.js";
import { openChat } from "./services.js";

export async function runChats({ home, tasks }: Pick<Desk, "home" | "tasks">, signal: AbortSignal): Promise<void> {
  await Promise.all(
    chatServicesOf(home.settings.chat).map(([service, members]) =>
      runChat({ home, tasks, service, members }, () => openChat(service, home), signal),
    ),
  );
}

export function runChat(desk: Desk, open: () => Promise<Chat>, signal: AbortSignal): Promise<void> {
  const { home, service } = desk;
  const complain = (error: unknown) =>
    signal.aborted || home.log.warn(`The chat service ${service} cannot run, and is tried again: ${messageOf(error)}`);
  return new Lease(home.journal, service).whileHeld(signal, (term) => serve(desk, open, term), complain);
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
