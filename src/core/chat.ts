/**
 * The services in which Tenax is a bot. Each has a section in the settings, and connects with these keys of it, which
 * are here by their names in code. All but an `_id` are secret.
 */
export const BOT_KEYS = {
  slack: { botToken: "bot_token", appToken: "app_token" },
  wecom: { botId: "bot_id", secret: "secret" },
} as const;
export type ChatBot = keyof typeof BOT_KEYS;
export const CHAT_BOTS = Object.keys(BOT_KEYS) as ChatBot[];

export type ChatService = ChatBot | "wecom-webhook";

/** On a task that was started in a chat. Its value is the chat's name, such as "slack:C0123". */
export const CHAT_LABEL = "chat";

export const LANGUAGES = ["en", "zh"] as const;
export type Language = (typeof LANGUAGES)[number];

/** Japanese has Chinese characters too, and is told by its kana. */
export const languageOf = (text: string): Language =>
  /\p{Script=Han}/u.test(text) && !/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(text) ? "zh" : "en";

export function parseChatName(name: string): { service: string; chat: string } {
  const [service = "", ...rest] = name.split(":");
  return { service, chat: rest.join(":") };
}
