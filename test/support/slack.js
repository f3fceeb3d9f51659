// Slack on loopback: the Web API and Socket Mode, with the limits that Slack documents. It was never compared with the
// live service. What a well-behaved app would not do is refused as Slack would, and listed in `violations`.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { until } from "./wait.js";

export const BOT_TOKEN = "xoxb-test-5d1c7e90a3b4";
export const APP_TOKEN = "xapp-test-8f2a6b41c7d9";
export const BOT = "U0TENAX00";

const ACK_MS = 3000;
const RETRIES = 3;
const BURST = 3;
const PAGE = 15;
/** Calls a minute, by each method's tier. */
const TIERS = { "chat.update": 50, "conversations.replies": 50, "conversations.history": 50 };
const MENTION = /<[!@](channel|here|everyone|group|subteam\^|[UW][A-Z0-9]+)|(?<!\w)@(channel|here|everyone)\b/;

class Refused extends Error {}

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const partsOf = (part) => [part, ...[part.text ?? [], part.elements ?? []].flat().filter(isPart).flatMap(partsOf)];
const isPart = (value) => typeof value === "object";
const wordsOf = (blocks) => blocks.flatMap(partsOf).flatMap(({ text }) => (typeof text === "string" ? text : []));

/** What a person reads in a message. */
export const shown = ({ blocks, text }) => (blocks ? wordsOf(blocks).join("\n") : text);
export const buttonsOf = ({ blocks = [] }) => blocks.flatMap(partsOf).filter(({ type }) => type === "button");

/** A channel whose id starts with D is a direct chat, and one with GONE in its id does not exist. */
export class FakeSlack {
  /** Everyone's, oldest first, as they now stand. An updated one has its earlier states in `versions`. */
  messages = [];
  /** Messages that only one person saw. */
  whispers = [];
  violations = [];
  /** Of the Web API: `{ method, args, status }`. */
  calls = [];
  /** Events and clicks: `{ payload, attempts, isAcknowledged }`. */
  deliveries = [];
  connections = 0;
  /** Those that the bot was granted, if it is to say so. */
  scopes;
  #isDown = false;
  #files = new Map();
  #tickets = new Set();
  #faults = [];
  #closedUntil = new Map();
  #allowances = new Map();
  #sockets = new WebSocketServer({ noServer: true });
  #server;
  #clock = 0;

  /** With `tls`, a key and a certificate, it is reached by `host`. */
  static async start({ tls, host = "127.0.0.1" } = {}) {
    const slack = new FakeSlack();
    const serve = (request, response) => slack.#serve(request, response).catch(() => response.destroy());
    slack.#server = tls ? createSecureServer(tls, serve) : createServer(serve);
    slack.#server.on("upgrade", (...upgrade) => slack.#accept(...upgrade));
    await once(slack.#server.listen(0, "127.0.0.1"), "listening");
    slack.port = slack.#server.address().port;
    slack.origin = `http${tls ? "s" : ""}://${host}:${slack.port}`;
    slack.url = `${slack.origin}/api/`;
    return slack;
  }

  /** The start of [slack] in tenax.toml. */
  get toml() {
    return `[slack]\nurl = "${this.url}"\nbot_token = "${BOT_TOKEN}"\napp_token = "${APP_TOKEN}"\n`;
  }

  async stop() {
    for (const { timer } of this.deliveries) clearTimeout(timer);
    this.goDown();
    this.#server.closeAllConnections();
    await once(this.#server.close(), "close");
  }

  connected() {
    return until("a connection to Slack", () => this.#socket);
  }

  /** A person writes. `text` is in Slack's markup, and `files` has contents by name. Gives the message. */
  write({ user, channel, text, thread, files, ...more }) {
    const shared = files && Object.entries(files).map(([name, bytes]) => this.#keep(name, Buffer.from(bytes)));
    const attached = shared && { subtype: "file_share", files: shared };
    return this.#add({ user, channel, text, thread_ts: thread, ...attached, ...more });
  }

  /** `write`, with plain words after a mention of the bot. */
  mention({ text, ...rest }) {
    return this.write({ ...rest, text: `<@${BOT}> ${escaped(text)}` });
  }

  /** Sends a message's events, as Slack does again when it has missed an acknowledgement. */
  deliver({ versions, metadata, ...message }) {
    const isDirect = message.channel.startsWith("D");
    if (!isDirect && message.text?.includes(`<@${BOT}>`))
      this.emit({ ...message, type: "app_mention", subtype: undefined });
    this.emit({ ...message, type: "message", channel_type: isDirect ? "im" : "channel" });
  }

  emit(event) {
    return this.#send("events_api", { type: "event_callback", team_id: "T0TEAM", event_id: randomUUID(), event });
  }

  click(message, label, user) {
    const { action_id, value } = buttonsOf(message).find(({ text }) => text.text === label);
    const { channel, ts, thread_ts, blocks, text } = message;
    return this.#send("interactive", {
      type: "block_actions",
      user: { id: user },
      channel: { id: channel },
      container: { type: "message", channel_id: channel, message_ts: ts, thread_ts },
      message: { ts, thread_ts, blocks, text },
      actions: [{ type: "button", action_id, value, action_ts: this.#stamp() }],
    });
  }

  /** The bot's messages in the thread that a message opens. */
  replies({ ts }) {
    return this.messages.filter((each) => each.thread_ts === ts && each.user === BOT);
  }

  /** Waits for one of them that shows these words, or for which this holds. */
  reply(root, wanted) {
    const holds = typeof wanted === "function" ? wanted : (message) => shown(message).includes(wanted);
    return until(
      () => `${wanted} among ${JSON.stringify(this.replies(root).map(shown))}`,
      () => this.replies(root).find(holds),
    );
  }

  acknowledged() {
    return until("every acknowledgement", () => this.deliveries.every(({ isAcknowledged }) => isAcknowledged));
  }

  bytesOf(file) {
    return this.#files.get(file.id).bytes;
  }

  goDown() {
    this.#isDown = true;
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  comeBack() {
    this.#isDown = false;
  }

  /** Slack asks for a new connection every few hours. */
  disconnect(reason = "refresh_requested") {
    this.#socket.send(JSON.stringify({ type: "disconnect", reason }));
  }

  /** The next call of a method gets 429. */
  throttle(method, seconds) {
    this.#faults.push({ method, seconds });
  }

  /** The next call of a method for which this holds is carried out, and its answer is lost. */
  loseAnswer(method, holds) {
    this.#faults.push({ method, holds, isLost: true });
  }

  /** The next call of a method is answered with this error. */
  fail(method, error) {
    this.#faults.push({ method, error });
  }

  get #socket() {
    return [...this.#sockets.clients].findLast(({ readyState, OPEN }) => readyState === OPEN);
  }

  #stamp() {
    this.#clock = Math.max(this.#clock + 1, Date.now() * 1000);
    return String(this.#clock).replace(/\d{6}$/, ".$&");
  }

  #add(fields) {
    const message = { type: "message", ts: this.#stamp(), ...fields };
    this.messages.push(message);
    this.deliver(message);
    return message;
  }

  #keep(name, bytes, size = bytes.length) {
    const id = `F${this.#files.size + 1}`;
    const file = { id, name, title: name, size, url_private_download: `${this.origin}/files/${id}` };
    this.#files.set(id, { file, bytes });
    return file;
  }

  #accept(request, stream, head) {
    if (this.#isDown || !this.#tickets.delete(request.url)) return stream.destroy();
    this.#sockets.handleUpgrade(request, stream, head, (socket) => {
      if (this.#sockets.clients.size > 10) this.violations.push("more than 10 connections");
      this.connections++;
      socket.on("error", () => socket.terminate());
      socket.on("message", (data) => {
        const { envelope_id } = JSON.parse(data);
        const delivery = this.deliveries.find(({ envelopes }) => envelopes.includes(envelope_id));
        if (!delivery) this.violations.push(`an acknowledgement of nothing: ${data}`);
        else if (delivery.awaited === envelope_id) delivery.isAcknowledged = true;
      });
      socket.send(JSON.stringify({ type: "hello", num_connections: this.#sockets.clients.size }));
      for (const delivery of this.deliveries) if (!delivery.awaited) this.#attempt(delivery);
    });
  }

  #send(type, payload) {
    const delivery = { type, payload, attempts: 0, envelopes: [], isAcknowledged: false };
    this.deliveries.push(delivery);
    this.#attempt(delivery);
    return delivery;
  }

  /** Slack waits up to minutes between tries. Here the next follows at once, or with the next connection. */
  #attempt(delivery) {
    const { type, payload, attempts, isAcknowledged } = delivery;
    delivery.awaited = undefined;
    if (isAcknowledged || !this.#socket || attempts > (type === "interactive" ? 0 : RETRIES)) return;
    delivery.awaited = randomUUID();
    delivery.envelopes.push(delivery.awaited);
    delivery.attempts++;
    this.#socket.send(JSON.stringify({ envelope_id: delivery.awaited, type, payload, retry_attempt: attempts }));
    delivery.timer = setTimeout(() => this.#attempt(delivery), ACK_MS).unref();
  }

  async #serve(request, response) {
    const body = await buffer(request);
    const [, area, name] = request.url.split("/");
    const token = request.headers.authorization?.replace("Bearer ", "");
    const call = { method: name, args: area === "api" ? Object.fromEntries(new URLSearchParams(`${body}`)) : {} };
    if (area === "api") this.calls.push(call);
    const answer = (status, content, headers) => {
      call.status = status;
      response.writeHead(status, headers).end(content);
    };
    if (this.#isDown) return answer(503, "Service Unavailable");
    if (area === "upload") {
      this.#files.get(name).bytes = body;
      return answer(200, `OK - ${body.length}`);
    }
    // Without the right, Slack leads to its sign-in page.
    if (area === "files" && token !== BOT_TOKEN) return answer(302, "", { location: `${this.origin}/signin` });
    if (area === "files") return answer(200, this.#files.get(name).bytes);
    if (area !== "api") return answer(200, "<html>Sign in</html>", { "content-type": "text/html" });

    const at = this.#faults.findIndex(({ method, holds }) => method === name && (holds?.(call.args) ?? true));
    const [fault = {}] = at < 0 ? [] : this.#faults.splice(at, 1);
    const seconds = this.#waitFor(call, fault.seconds);
    if (seconds) return answer(429, '{"ok":false,"error":"ratelimited"}', { "retry-after": seconds });
    let result;
    try {
      if (fault.error) throw new Refused(fault.error);
      if (token !== (name === "apps.connections.open" ? APP_TOKEN : BOT_TOKEN)) throw new Refused("invalid_auth");
      if ((call.args.channel ?? call.args.channel_id)?.includes("GONE")) throw new Refused("channel_not_found");
      result = { ok: true, ...this.#carryOut(name, call.args) };
    } catch (error) {
      if (!(error instanceof Refused)) this.violations.push(`${name}: ${error.message}`);
      result = { ok: false, error: error.message };
    }
    if (fault.isLost) response.destroy();
    else
      answer(200, JSON.stringify(result), {
        "content-type": "application/json",
        ...(this.scopes && { "x-oauth-scopes": this.scopes.join(",") }),
      });
  }

  /** The seconds of Retry-After, if the call is one too many. */
  #waitFor({ method, args }, imposed) {
    const now = Date.now();
    const closed = this.#closedUntil.get(method);
    if (closed?.until > now) {
      // A call may have been on its way.
      if (now - closed.since > 1000) this.violations.push(`${method} before Retry-After had passed`);
      return Math.ceil((closed.until - now) / 1000);
    }
    const isPost = method === "chat.postMessage";
    const [most, eachMs] = isPost ? [BURST, 1000] : [TIERS[method] ?? 100, 60_000 / (TIERS[method] ?? 100)];
    const key = isPost ? args.channel : method;
    const last = this.#allowances.get(key) ?? { left: most, at: now };
    const left = Math.min(most, last.left + (now - last.at) / eachMs);
    if (!imposed && left >= 1) return void this.#allowances.set(key, { left: left - 1, at: now });
    if (!imposed) this.violations.push(`${method} too often`);
    const seconds = imposed ?? Math.ceil(eachMs / 1000);
    this.#closedUntil.set(method, { since: now, until: now + seconds * 1000 });
    return seconds;
  }

  #carryOut(method, args) {
    const { ts, thread_ts } = args;
    // Only this method takes a person's id for their direct chat.
    const channel = method === "chat.postMessage" ? args.channel.replace(/^U/, "D") : args.channel;
    if ((channel ?? args.channel_id)?.startsWith("U")) throw new Refused("channel_not_found");
    const own = { user: BOT, bot_id: "B0TENAX" };
    switch (method) {
      case "auth.test":
        return { user_id: BOT, bot_id: own.bot_id, team_id: "T0TEAM" };
      case "apps.connections.open": {
        const path = `/link?ticket=${randomUUID()}`;
        this.#tickets.add(path);
        return { url: this.origin.replace("http", "ws") + path };
      }
      case "chat.postMessage":
        if (args.unfurl_links !== "false" || args.unfurl_media !== "false") this.violations.push("links may unfurl");
        return { channel, ts: this.#add({ ...own, channel, thread_ts, ...this.#contentOf(args) }).ts };
      case "chat.postEphemeral":
        this.whispers.push({ user: args.user, channel, thread_ts, ...this.#contentOf(args) });
        return { message_ts: this.#stamp() };
      case "chat.update": {
        const message = this.messages.find((each) => each.channel === channel && each.ts === ts);
        if (!message) throw new Refused("message_not_found");
        if (message.user !== BOT) throw new Error("cant_update_message");
        const { versions = [], ...before } = message;
        const content = this.#contentOf(args);
        // This method has no argument that stops unfurling.
        if (/https?:\/\//.test(args.text + args.blocks)) this.violations.push("an update's links may unfurl");
        Object.assign(message, content, { versions: [...versions, before] });
        this.emit({ type: "message", subtype: "message_changed", channel, message: { ...before, ...content } });
        return { channel, ts };
      }
      case "conversations.replies":
      case "conversations.history": {
        const all = this.messages.filter((each) => each.channel === channel);
        const found = ts
          ? all.filter((each) => each.ts === ts || each.thread_ts === ts)
          : all.filter((each) => !each.thread_ts).reverse();
        if (ts && found.length === 0) throw new Refused("thread_not_found");
        const start = Number(args.cursor ?? 0);
        const messages = found.slice(start, start + PAGE).map(({ versions, metadata, ...message }) => ({
          ...message,
          metadata: args.include_all_metadata === "true" ? metadata : metadata && { event_type: metadata.event_type },
        }));
        const has_more = start + PAGE < found.length;
        return { messages, has_more, response_metadata: { next_cursor: has_more ? String(start + PAGE) : "" } };
      }
      case "files.getUploadURLExternal": {
        if (!(args.length > 0 && args.length <= 2 ** 30 && args.filename)) throw new Error("invalid_arguments");
        const { id } = this.#keep(args.filename, undefined, Number(args.length));
        return { file_id: id, upload_url: `${this.origin}/upload/${id}` };
      }
      case "files.completeUploadExternal": {
        const files = JSON.parse(args.files).map(({ id, title }) => {
          const kept = this.#files.get(id);
          if (kept?.bytes?.length !== kept?.file.size || kept.isComplete) throw new Error("file_not_found");
          kept.isComplete = true;
          this.#noteMentions([title ?? "", kept.file.name]);
          return Object.assign(kept.file, title && { title });
        });
        this.#add({ ...own, channel: args.channel_id, thread_ts, subtype: "file_share", text: "", files });
        return { files };
      }
      default:
        throw new Error("unknown_method");
    }
  }

  #contentOf({ text = "", link_names, parse, ...args }) {
    const blocks = args.blocks && JSON.parse(args.blocks);
    const parts = (blocks ?? []).flatMap(partsOf);
    const markdown = parts.flatMap((part) => (part.type === "markdown" ? part.text : []));
    if (!text && !blocks?.length) throw new Error("no_text");
    if (text.length > 4000) throw new Error("msg_too_long");
    if (markdown.join("").length > 12_000 || wordsOf(blocks ?? []).join("").length > 13_000)
      throw new Error("msg_blocks_too_long");
    if (blocks?.length > 50 || parts.some(isMalformed)) throw new Error("invalid_blocks");
    if (link_names === "true" || parse === "full") this.violations.push("names are linked");
    if (parts.some(({ type }) => ["broadcast", "user", "usergroup"].includes(type))) this.violations.push("a mention");
    this.#noteMentions([text, ...wordsOf(blocks ?? [])]);
    return { text, ...(blocks && { blocks }), ...(args.metadata && { metadata: JSON.parse(args.metadata) }) };
  }

  #noteMentions(texts) {
    for (const text of texts) if (MENTION.test(text)) this.violations.push(`a mention: ${MENTION.exec(text)[0]}`);
  }
}

function isMalformed({ type, text, elements, value = "", action_id = "", block_id = "" }) {
  if (text === "" || elements?.length === 0 || action_id.length > 255 || block_id.length > 255) return true;
  if (type === "button") return text.text.length > 75 || value.length > 2000;
  if (type === "plain_text" || type === "mrkdwn") return text.length > 3000;
  return elements?.length > ({ context: 10, actions: 25 }[type] ?? Infinity);
}
