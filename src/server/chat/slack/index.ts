import type { SlackSettings } from "../../../settings/chat.js";
import type { OpenHome } from "../../../tasks/open-home.js";
import type { Chat } from "../chat.js";

export function openSlack(_settings: SlackSettings, _home: Pick<OpenHome, "settings" | "log">): Chat {
  throw new Error("Not built.");
}
