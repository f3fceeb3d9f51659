// How each chat service is opened. None is loaded unless it is set up.
import type { ChatBot, ChatService } from "../../core/chat.js";
import type { BotSettings, Bots } from "../../settings/chat.js";
import type { OpenHome } from "../../tasks/open-home.js";
import type { Chat } from "./chat.js";

const BOTS: { [Name in ChatBot]: () => Promise<(settings: BotSettings<Name>, home: OpenHome) => Chat> } = {
  slack: async () => (await import("./slack/index.js")).openSlack,
  wecom: async () => (await import("./wecom/index.js")).openWecom,
};

export async function openChat(service: ChatService, home: OpenHome): Promise<Chat> {
  if (service !== "wecom-webhook") return openBot(service, home.settings.chat, home);
  return (await import("./wecom/webhook.js")).openWecomWebhooks(home.settings.chat.wecomWebhooks, home);
}

async function openBot<Name extends ChatBot>(name: Name, bots: Bots, home: OpenHome): Promise<Chat> {
  const settings = bots[name];
  if (!settings) throw new Error(`[${name}] has no keys.`);
  return (await BOTS[name]())(settings, home);
}
