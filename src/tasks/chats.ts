// Ties a task to the chat that it reports to.
import { CHAT_BOTS, parseChatName } from "../core/chat.js";
import { Refusal } from "../core/errors.js";
import { clip } from "../core/text.js";
import { chatServicesOf } from "../settings/chat.js";
import type { Settings } from "../settings/settings.js";
import { ChatLinks } from "../store/chat-links.js";
import type { TaskChange } from "../store/task-change.js";

const MAX_NAMED = 20;

export function checkChat(settings: Pick<Settings, "chat">, chat: string): void {
  const listed = chatServicesOf(settings.chat).flatMap(([service, { groups, users }]) =>
    [...groups, ...users].map((id) => `${service}:${id}`),
  );
  if (listed.includes(chat)) return;
  const known = listed.length > 0 ? `They list ${listed.slice(0, MAX_NAMED).join(", ")}` : "They list none";
  const sections = CHAT_BOTS.map((bot) => `[${bot}]`).join(" or ");
  throw new Refusal(
    "invalid",
    `chat: the settings do not list ${JSON.stringify(clip(chat, 100))}. ${known}. Add it to groups or users under ${sections}, or to [wecom.webhooks].`,
  );
}

export function reportToChat(change: TaskChange, name: string): Promise<void> {
  const { service, chat } = parseChatName(name);
  return new ChatLinks(change.access, service).add(change.task.id, { chat });
}
