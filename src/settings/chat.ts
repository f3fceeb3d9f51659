// [slack], [wecom] and the like: the chats that Tenax sits in, and who may use it there.
import { z } from "zod";
import { BOT_KEYS, CHAT_BOTS, type ChatBot, type ChatService, LANGUAGES, type Language } from "../core/chat.js";
import { SetupError } from "../core/errors.js";
import { objectOf, textOf } from "../core/json.js";

const text = z.string().trim();
const ids = z.array(text.min(1));
const common = z.strictObject({
  users: ids,
  groups: ids,
  approvers: ids,
  accounts: z.record(z.string(), text.min(1)),
  agent: text.min(1),
  language: z.enum(LANGUAGES),
  url: text,
});

const keysOf = (bot: ChatBot): [field: string, key: string][] => Object.entries(BOT_KEYS[bot]);

function sectionOf(bot: ChatBot) {
  const own: object = Object.fromEntries(keysOf(bot).map(([, key]) => [key, text]));
  return z.strictObject({ ...common.shape, ...own }).partial();
}

/** Those of the settings' file. */
export const chatSections = {
  ...(Object.fromEntries(CHAT_BOTS.map((bot) => [bot, sectionOf(bot).prefault({})])) as Record<
    ChatBot,
    z.ZodPrefault<ReturnType<typeof sectionOf>>
  >),
  wecom: sectionOf("wecom")
    .extend({ webhooks: z.record(z.string(), text).optional() })
    .prefault({}),
};

/** By the service's own ids. */
export interface Members {
  /** These may use it anywhere. */
  users: string[];
  /** Inside these, everybody may. */
  groups: string[];
  approvers: string[];
  /** The Tenax user that a person stands for. */
  accounts?: Record<string, string>;
  agent?: string;
  /** Default: that of what was asked. */
  language?: Language;
}

/** `url` stands in for the service's own address. */
export type BotSettings<Name extends ChatBot> = Members &
  Record<keyof (typeof BOT_KEYS)[Name], string> & { url?: string };
export type SlackSettings = BotSettings<"slack">;
export type WecomSettings = BotSettings<"wecom">;

/** Those that have their keys. */
export type Bots = { [Name in ChatBot]?: BotSettings<Name> };

export interface ChatSettings extends Bots {
  /** The addresses of WeCom's group webhooks, by name. */
  wecomWebhooks: Record<string, string>;
  /** The sections that list people, and lack the keys to connect with. */
  keyless: string[];
  secrets: (string | undefined)[];
}

interface ChatFile {
  values: z.output<z.ZodObject<typeof chatSections>>;
  placeOf(section: string): string;
}

export const listsPeople = ({ users = [], groups = [] }: Partial<Members>) => users.length + groups.length > 0;

export function readChat(file: ChatFile, env: (name: string) => string | undefined): ChatSettings {
  const wecomWebhooks = file.values.wecom.webhooks ?? {};
  const secrets = Object.values(wecomWebhooks).map((url) => URL.parse(url)?.searchParams.get("key") ?? undefined);
  const chat: ChatSettings = { wecomWebhooks, keyless: [], secrets };
  for (const bot of CHAT_BOTS) {
    const section = file.values[bot];
    const keys = keysOf(bot).map(([field, key]) => {
      const value = env(`TENAX_${bot}_${key}`.toUpperCase()) ?? textOf(objectOf(section)[key]);
      return { field, key, value };
    });
    if (keys.every(({ value }) => !value)) {
      if (listsPeople(section)) chat.keyless.push(bot);
      continue;
    }
    if (keys.some(({ value }) => !value))
      throw new SetupError(`${file.placeOf(bot)}: ${bot} needs ${keys.map(({ key }) => key).join(" and ")} together.`);
    const { users = [], groups = [], approvers = [], accounts, agent, language, url } = section;
    const own = Object.fromEntries(keys.map(({ field, value }) => [field, value]));
    Object.assign(chat, { [bot]: { users, groups, approvers, accounts, agent, language, url, ...own } });
    secrets.push(...keys.filter(({ key }) => !key.endsWith("_id")).map(({ value }) => value));
  }
  return chat;
}

/** The services that are set up, by the name that stands before the colon in "slack:C0123". */
export function chatServicesOf(chat: ChatSettings): [ChatService, Members][] {
  const services = CHAT_BOTS.flatMap((bot): [ChatService, Members][] => (chat[bot] ? [[bot, chat[bot]]] : []));
  const groups = Object.keys(chat.wecomWebhooks);
  if (groups.length > 0)
    services.push(["wecom-webhook", { users: [], groups, approvers: [], language: chat.wecom?.language }]);
  return services;
}
