// Whether the chats are usable as they are set up. It sends no message, and opens no socket: a bot has only one.
import type { ChatService } from "../core/chat.js";
import { messageOf, rootCause } from "../core/errors.js";
import type { Finding, Found } from "../core/findings.js";
import { objectOf, textOf } from "../core/json.js";
import { count, oneLine } from "../core/text.js";
import { configuredFetch } from "../network/configured.js";
import { chatServicesOf, listsPeople, type Members, type SlackSettings } from "../settings/chat.js";
import type { Profiles } from "../settings/profiles.js";
import type { Settings } from "../settings/settings.js";
import { checkChat } from "../tasks/chats.js";

type Roster = Pick<ReturnType<Profiles["read"]>, "find">;

const SLACK_API = "https://slack.com/api/";
const PATIENCE_MS = 10_000;

export async function checkChats(settings: Settings, roster: Roster): Promise<Finding[]> {
  const { slack, wecomWebhooks, keyless } = settings.chat;
  const about = (subject: string, found: Found[]) => found.map(([level, text]): Finding => ({ subject, level, text }));
  const findings = keyless.flatMap((section) =>
    about(section, [
      ["problem", `[${section}] lists people, and has no keys to connect with. See docs/${section}.md.`],
    ]),
  );
  for (const [service, members] of chatServicesOf(settings.chat)) {
    if (service === "slack" && slack) findings.push(...about(service, await checkSlack(slack, settings)));
    const found = service === "wecom-webhook" ? checkWebhooks(wecomWebhooks) : checkMembers(service, members, roster);
    findings.push(...about(service, found));
  }
  const { rules, otherwise } = settings.alerts;
  for (const chat of new Set([...rules, otherwise].flatMap(({ task }) => task.chat ?? []))) {
    try {
      checkChat(settings, chat);
    } catch (error) {
      findings.push(...about("alerts", [["problem", messageOf(error)]]));
    }
  }
  return findings;
}

function checkMembers(service: ChatService, members: Members, roster: Roster): Found[] {
  const { users, groups, approvers, agent } = members;
  const profile = agent === undefined ? undefined : roster.find(agent);
  if (typeof profile === "string") return [["problem", `agent: ${profile}`]];
  if (!listsPeople(members)) {
    const fix = `Write to the bot, which tells you your id, and add that to users under [${service}].`;
    return [["problem", `Nobody may use it. ${fix}`]];
  }
  const listed = `lists ${count(users.length, "user")}, ${count(groups.length, "group")} and ${count(approvers.length, "approver")}`;
  if (approvers.length > 0) return [["ok", listed]];
  return [["warning", `It ${listed}, so nothing can be approved in the chat. Add approvers under [${service}].`]];
}

function checkWebhooks(urls: Record<string, string>): Found[] {
  return Object.entries(urls).map(([name, url]) =>
    /^https?:/.test(url) && URL.parse(url)?.searchParams.get("key")
      ? ["ok", `${name} has an address with a key`]
      : ["problem", `${name} is not a group webhook's address. Copy all of it from WeCom, with its key=.`],
  );
}

async function checkSlack({ botToken, appToken, url }: SlackSettings, { network }: Settings): Promise<Found[]> {
  if (!botToken.startsWith("xoxb-") || !appToken.startsWith("xapp-"))
    return [["problem", "bot_token must begin with xoxb-, and app_token with xapp-. See docs/slack.md."]];
  try {
    const response = await configuredFetch(network)(`${(url || SLACK_API).replace(/\/$/, "")}/auth.test`, {
      method: "POST",
      headers: { authorization: `Bearer ${botToken}` },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { ok, error } = objectOf(await response.json());
    if (ok) return [["ok", "Slack takes bot_token"]];
    return [
      ["problem", `Slack refuses bot_token (${oneLine(textOf(error), 100)}). Copy it again from the app's page.`],
    ];
  } catch (error) {
    const why = oneLine(messageOf(rootCause(error)), 200);
    return [["problem", `Slack cannot be reached (${why}). Check the network, and the proxy if there is one.`]];
  }
}
