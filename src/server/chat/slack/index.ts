// Slack as a chat: a thread is a task.
import { setMaxListeners } from "node:events";
import { configuredDispatcher, configuredFetch } from "../../../network/configured.js";
import type { SlackSettings } from "../../../settings/chat.js";
import type { OpenHome } from "../../../tasks/open-home.js";
import type { Chat } from "../chat.js";
import { SlackApi } from "./api.js";
import { asking, MAX_BYTES, progressing, saying, settled } from "./blocks.js";
import { Intake } from "./intake.js";
import { Messages, type Posted } from "./messages.js";
import { stayConnected } from "./socket.js";

/** Slack takes a message a second in a channel, and 50 updates a minute. */
const GAP_MS = 1200;

export function openSlack(slack: SlackSettings, { settings, log }: Pick<OpenHome, "settings" | "log">): Chat {
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const send = configuredFetch(settings.network);
  const sendUntilClosed: typeof fetch = (url, init) => {
    // `AbortSignal.any` would keep a trace of every request on the signal that lasts.
    const request = new AbortController();
    const abort = () => request.abort(init?.signal?.reason);
    for (const each of [signal, init?.signal]) each?.addEventListener("abort", abort);
    return send(url, { ...init, signal: request.signal }).finally(() => signal.removeEventListener("abort", abort));
  };
  const api = new SlackApi(slack, sendUntilClosed, log);
  const messages = new Messages(api, signal);
  let listening: Promise<void> | undefined;
  return {
    maxBytes: MAX_BYTES,
    maxAskBytes: MAX_BYTES,
    gapMs: GAP_MS,
    hasThreads: true,
    listen(inbox) {
      const intake = new Intake(inbox, { api, messages, log, signal });
      const dispatcher = configuredDispatcher(settings.network);
      const take = intake.take.bind(intake);
      listening = stayConnected({ appToken: slack.appToken, api, dispatcher, log, signal, take });
    },
    async close() {
      closing.abort();
      await listening;
    },
    async say(place, text, sending) {
      const { channel, ts } = await messages.post(place, saying(text), sending);
      return { chat: channel, thread: place.thread ?? ts };
    },
    // The conclusion is left to be said apart, because an update notifies nobody.
    async show(place, progress, memo, sending) {
      const content = progressing(progress);
      if (memo.ts && (await messages.update(memo as Posted, content))) return { memo };
      const posted = await messages.post(place, content, sending);
      // What an earlier try posted may be out of date.
      if (sending.isRepeat) await messages.update(posted, content);
      return { memo: posted };
    },
    ask: (place, question, sending) => messages.post(place, asking(question), sending),
    async settle(_place, question, outcome, memo) {
      await messages.update(memo as Posted, settled(question, outcome));
    },
    sendFile: (place, { name, bytes }, sending) => messages.share(place, name, bytes, sending),
  };
}
