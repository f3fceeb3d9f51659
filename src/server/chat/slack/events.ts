// What Slack delivers, as the gateway's messages and clicks.
import { objectOf, objectsOf, textOf } from "../../../core/json.js";
import type { Click, Received } from "../chat.js";
import type { SlackApi } from "./api.js";
import { plainText } from "./markup.js";

/** The others are edits, deletions, joins and the like. */
const WRITTEN = ["", "file_share", "thread_broadcast"];
const SLACKBOT = "USLACKBOT";

/** Gives nothing for what no person has just written, or what cannot be meant for the bot. */
export function receivedOf(body: unknown, bot: string, api: Pick<SlackApi, "download">): Received | undefined {
  const event = objectOf(objectOf(body).event);
  const user = textOf(event.user);
  const chat = textOf(event.channel);
  const ts = textOf(event.ts);
  const text = textOf(event.text);
  if (event.type !== "message" && event.type !== "app_mention") return undefined;
  if (!WRITTEN.includes(textOf(event.subtype)) || event.edited || !user || !chat || !ts) return undefined;
  if (event.bot_id || user === bot || user === SLACKBOT) return undefined;
  const isDirect = event.channel_type === "im" || chat.startsWith("D");
  const isAddressed = isDirect || text.includes(`<@${bot}>`) || text.includes(`<@${bot}|`);
  if (!isAddressed && (!event.thread_ts || text.startsWith("<@"))) return undefined;
  return {
    // A mention comes as two events, each with an id of its own.
    id: `${chat}:${ts}`,
    place: { chat, thread: textOf(event.thread_ts) || ts },
    text: plainText(text, bot),
    files: objectsOf(event.files).map((file) => ({
      name: textOf(file.name) || textOf(file.id),
      load: (maxBytes) => api.download(file.is_external ? "" : textOf(file.url_private_download), maxBytes),
    })),
    ...{ user, isDirect, isAddressed },
  };
}

export function clickOf(body: unknown): Click | undefined {
  const { type, user, channel, message, actions } = objectOf(body);
  const [{ action_id, action_ts, value } = {}] = objectsOf(actions);
  if (type !== "block_actions" || (action_id !== "approve" && action_id !== "deny")) return undefined;
  const chat = textOf(objectOf(channel).id);
  const { ts, thread_ts } = objectOf(message);
  return {
    id: `${chat}:${textOf(action_ts)}`,
    // A message that has replies names itself as their thread.
    place: { chat, thread: thread_ts === ts ? undefined : textOf(thread_ts) || undefined },
    user: textOf(objectOf(user).id),
    ticket: textOf(value),
    approve: action_id === "approve",
  };
}
