import type { OpenHome } from "../../../tasks/open-home.js";
import type { Chat } from "../chat.js";

/** A place's `chat` is the name of one of `urls`. */
export function openWecomWebhooks(_urls: Record<string, string>, _home: Pick<OpenHome, "settings" | "log">): Chat {
  throw new Error("Not built.");
}
