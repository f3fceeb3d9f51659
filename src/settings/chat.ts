// [slack] and [wecom]: the chats that Tenax sits in, and who may use it there.
import { z } from "zod";
import { SetupError } from "../core/errors.js";

const text = z.string().trim();
const ids = z.array(text.min(1));
const members = { users: ids, groups: ids, approvers: ids, agent: text.min(1) };

export const slackSchema = z.strictObject({ ...members, bot_token: text, app_token: text, url: text }).partial();
export const wecomSchema = z
  .strictObject({ ...members, bot_id: text, secret: text, url: text, webhooks: z.record(z.string(), text) })
  .partial();

/** By the service's own ids. */
export interface Members {
  users: string[];
  groups: string[];
  approvers: string[];
  agent?: string;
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
  secrets: (string | undefined)[];
}

interface ChatFile {
  values: { slack: z.output<typeof slackSchema>; wecom: z.output<typeof wecomSchema> };
  placeOf(section: string): string;
}

export function readChat(file: ChatFile, env: (name: string) => string | undefined): ChatSettings {
  const { slack, wecom } = file.values;
  const membersOf = ({ users = [], groups = [], approvers = [], agent }: Partial<Members>) => ({
    users,
    groups,
    approvers,
    agent,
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
    secrets: [...(slackKeys ?? []), wecomKeys?.[1], ...webhookKeys],
  };
}
