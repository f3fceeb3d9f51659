// How each chat service is opened. None is loaded unless it is set up.
import type { ChatService } from "../../core/chat.js";
import type { OpenHome } from "../../tasks/open-home.js";
import type { Chat } from "./chat.js";

export async function openChat(service: ChatService, home: OpenHome): Promise<Chat> {
  const { slack, wecom, wecomWebhooks } = home.settings.chat;
  if (service === "slack" && slack) return (await import("./slack/index.js")).openSlack(slack, home);
  if (service === "wecom" && wecom) return (await import("./wecom/index.js")).openWecom(wecom, home);
  return (await import("./wecom/webhook.js")).openWecomWebhooks(wecomWebhooks, home);
}
