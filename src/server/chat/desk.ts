import { type ChatService, type Language, languageOf } from "../../core/chat.js";
import type { Members } from "../../settings/chat.js";
import type { Services } from "../../tasks/services.js";
import { pageUrl } from "../addresses.js";

/** What the gateway has for one chat service. */
export interface Desk extends Pick<Services, "home" | "tasks"> {
  service: ChatService;
  members: Members;
}

export const languageFor = ({ members }: Desk, text: string): Language => members.language ?? languageOf(text);

export function pageOf({ home }: Desk, taskId: string): string | undefined {
  const { publicUrl } = home.settings.server;
  return publicUrl && pageUrl(publicUrl, taskId);
}

export const ticketOf = (taskId: string, itemId: string): string => `${taskId}_${itemId}`;

export function parseTicket(ticket: string): { taskId: string; itemId: string } {
  const [taskId = "", itemId = ""] = ticket.split("_");
  return { taskId, itemId };
}
