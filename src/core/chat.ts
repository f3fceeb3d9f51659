export const CHAT_SERVICES = ["slack", "wecom", "wecom-webhook"] as const;
export type ChatService = (typeof CHAT_SERVICES)[number];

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
