import type { WecomSettings } from "../../../settings/chat.js";
import type { OpenHome } from "../../../tasks/open-home.js";
import type { Chat } from "../chat.js";

export function openWecom(_settings: WecomSettings, _home: Pick<OpenHome, "settings" | "log">): Chat {
  throw new Error("Not built.");
}
