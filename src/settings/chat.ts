// [slack] and [wecom]: the chats that Tenax sits in, and who may use it there.
import { z } from "zod";
import { CHAT_SERVICES, type ChatService, LANGUAGES, type Language } from "../core/chat.js";
import { SetupError } from "../core/errors.js";

const text = z.string().trim();
const ids = z.array(text.min(1));
const members = {
  users: ids,
  groups: ids,
  approvers: ids,
  accounts: z.record(z.string(), text.min(1)),
  agent: text.min(1),
  language: z.enum(LANGUAGES),
};

export const slackSchema = z.strictObject({ ...members, bot_token: text, app_token: text, url: text }).partial();
export const wecomSchema = z
  .strictObject({ ...members, bot_id: text, secret: text, url: text, webhooks: z.record(z.string(), text) })
  .partial();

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

export interface SlackSettings extends Members {
  botToken: string;
  appToken: string;
  /** Of the Web API. Default: Slack's. */
  url?: string;
}

export interface WecomSettings extends Members {
  botId: string;
  secret: string;
  /** Of the WebSocket. Default: WeCom's. */
  url?: string;
}

export interface ChatSettings {
  slack?: SlackSettings;
  wecom?: WecomSettings;
  /** The addresses of WeCom's group webhooks, by name. */
  wecomWebhooks: Record<string, string>;
  /** The sections that list people, and lack the keys to connect with. */
  keyless: string[];
  secrets: (string | undefined)[];
}

interface ChatFile {
  values: { slack: z.output<typeof slackSchema>; wecom: z.output<typeof wecomSchema> };
  placeOf(section: string): string;
}

export const listsPeople = ({ users = [], groups = [] }: Partial<Members>) => users.length + groups.length > 0;

export function readChat(file: ChatFile, env: (name: string) => string | undefined): ChatSettings {
  const { slack, wecom } = file.values;
  const membersOf = ({ users = [], groups = [], approvers = [], accounts, agent, language }: Partial<Members>) => ({
    ...{ users, groups, approvers },
    ...{ accounts, agent, language },
  });
  const pair = (section: "slack" | "wecom", names: string, first?: string, second?: string) => {
    if (Boolean(first) !== Boolean(second))
      throw new SetupError(`${file.placeOf(section)}: ${section} needs both ${names}.`);
    return first && second ? ([first, second] as const) : undefined;
  };
  const slackKeys = pair(
    "slack",
    "bot_token and app_token",
    env("TENAX_SLACK_BOT_TOKEN") ?? slack.bot_token,
    env("TENAX_SLACK_APP_TOKEN") ?? slack.app_token,
  );
  const wecomKeys = pair(
    "wecom",
    "bot_id and secret",
    env("TENAX_WECOM_BOT_ID") ?? wecom.bot_id,
    env("TENAX_WECOM_SECRET") ?? wecom.secret,
  );
  const wecomWebhooks = wecom.webhooks ?? {};
  const webhookKeys = Object.values(wecomWebhooks).map((url) => URL.parse(url)?.searchParams.get("key") ?? undefined);
  return {
    slack: slackKeys && { ...membersOf(slack), botToken: slackKeys[0], appToken: slackKeys[1], url: slack.url },
    wecom: wecomKeys && { ...membersOf(wecom), botId: wecomKeys[0], secret: wecomKeys[1], url: wecom.url },
    wecomWebhooks,
    keyless: [
      ...(!slackKeys && listsPeople(slack) ? ["slack"] : []),
      ...(!wecomKeys && listsPeople(wecom) ? ["wecom"] : []),
    ],
    secrets: [...(slackKeys ?? []), wecomKeys?.[1], ...webhookKeys],
  };
}

/** The services that are set up, by the name that stands before the colon in "slack:C0123". */
export function chatServicesOf({ slack, wecom, wecomWebhooks }: ChatSettings): [ChatService, Members][] {
  const groups = Object.keys(wecomWebhooks);
  const all: Record<ChatService, Members | undefined> = {
    slack,
    wecom,
    "wecom-webhook": groups.length > 0 ? { users: [], groups, approvers: [], language: wecom?.language } : undefined,
  };
  return CHAT_SERVICES.flatMap((name) => (all[name] ? [[name, all[name]] as [ChatService, Members]] : []));
}
