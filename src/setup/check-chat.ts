// Whether the chats are usable as they are set up. It sends no message, and opens no socket: a bot has only one.
import type { ChatService } from "../core/chat.js";
import { messageOf } from "../core/errors.js";
import type { Finding, Found } from "../core/findings.js";
import { count } from "../core/text.js";
import { chatServicesOf, listsPeople, type Members } from "../settings/chat.js";
import type { Profiles } from "../settings/profiles.js";
import type { Settings } from "../settings/settings.js";
import { checkChat } from "../tasks/chats.js";
import { checkSlack } from "./check-slack.js";

type Roster = Pick<ReturnType<Profiles["read"]>, "find">;

/** A login would throw out the server's own connection. */
const WECOM_UNTRIED =
  'bot_id and secret are not tried here. If they are wrong, the server logs "WeCom refused the login"';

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
    if (service === "wecom") found.push(["ok", WECOM_UNTRIED]);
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
