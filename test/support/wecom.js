// WeCom on loopback: the robot's socket, its media and the group webhook. What breaks a documented limit is refused
// with an error code and recorded in `violations`. Where reports of the service differ, it takes the stricter one.
import { createCipheriv, createHash, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { until } from "./wait.js";

const MINUTE = 60_000;
const MB = 1024 * 1024;
const md5 = (bytes) => createHash("md5").update(bytes).digest("hex");
const isPicture = (bytes) => /^(89504e47|ffd8ff)/.test(bytes.toString("hex", 0, 4));

class Rejection extends Error {
  constructor(errcode, errmsg, isViolation = true) {
    super(errmsg);
    Object.assign(this, { errcode, isViolation });
  }
}

function check(holds, errcode, errmsg, isViolation) {
  if (!holds) throw new Rejection(errcode, errmsg, isViolation);
}

function checkText(text, maxBytes) {
  check(text?.length > 0 && text.isWellFormed(), 44004, "empty or broken content");
  check(Buffer.byteLength(text) <= maxBytes, 40058, `content exceeds ${maxBytes} bytes`);
}

function checkCard({ card_type, task_id, main_title, sub_title_text = "", button_list = [], card_action }) {
  check(/^[\w@-]{1,128}$/.test(task_id ?? ""), 42014, "invalid task_id");
  const { title = "", desc = "" } = main_title ?? {};
  check(title && title.length <= 26 && desc.length <= 30 && sub_title_text.length <= 112, 40058, "card text is cut");
  if (card_type === "text_notice") return check(card_action?.url, 42045, "card_action missing");
  check(button_list.length >= 1 && button_list.length <= 6, 40016, "invalid button size");
  check(new Set(button_list.map(({ key }) => key)).size === button_list.length, 40058, "button keys repeat");
  for (const { text, key } of button_list)
    check(text.length <= 10 && Buffer.byteLength(key) <= 1024, 40058, "button is too long");
}

export class FakeWecom {
  botId = "bot-test";
  secret = "wecom-secret-7d1f0c9a3b";
  webhookKey = "webhook-key-52e8b6d4a1";
  /**
   * What people see, oldest first: `{ chat, type, text }`. A `stream` has `frames` and `isFinished`, an `image` or a
   * `file` has `name` and `bytes`, and a `template_card` has `card`, and in `cardFor` what only one user sees.
   * A direct chat is named by its user, and the webhook's is "webhook".
   */
  messages = [];
  violations = [];
  /** The error codes given, also for what a client cannot know beforehand. */
  rejections = [];
  attempts = 0;
  downloads = 0;
  #socket;
  #isDown = false;
  #failures = [];
  #requests = new Map();
  #known = new Set();
  #sent = new Map();
  #uploads = new Map();
  #media = new Map();
  #sockets = new WebSocketServer({ noServer: true });

  /** `now` is its clock. `server` may be one for HTTPS. */
  static async start({ now = Date.now, server = createServer() } = {}) {
    const fake = Object.assign(new FakeWecom(), { now, server });
    server.on("request", (request, response) => fake.#serve(request, response));
    server.on("upgrade", (request, socket, head) => {
      fake.attempts++;
      if (fake.#isDown) socket.end("HTTP/1.1 503 Service Unavailable\r\n\r\n");
      else fake.#sockets.handleUpgrade(request, socket, head, (opened) => fake.#accept(opened));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    fake.origin = `http://127.0.0.1:${server.address().port}`;
    fake.url = fake.origin.replace("http", "ws");
    fake.webhookUrl = `${fake.origin}/cgi-bin/webhook/send?key=${fake.webhookKey}`;
    return fake;
  }

  /** The table for tenax.toml, with a webhook named `ops`. `members` has users, groups, approvers and agent. */
  toml(members = {}) {
    const values = Object.entries({ bot_id: this.botId, secret: this.secret, url: this.url, ...members });
    const lines = values.map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
    return `[wecom]\n${lines.join("\n")}\nwebhooks = { ops = "${this.webhookUrl}" }\n`;
  }

  connected() {
    return until("the robot to connect", () => this.#socket !== undefined);
  }

  /** A person writes to the robot. `content` is a text, or a body such as `{ msgtype: "voice", voice }`. */
  async send(user, content, { group, ...more } = {}) {
    const text = { msgtype: "text", text: { content: group ? `@Tenax ${content}` : content } };
    const body = { ...this.#envelope(user, group), ...(typeof content === "string" ? text : content), ...more };
    this.#known.add(group ?? user);
    await this.deliver(body);
    return body;
  }

  /** Also delivers again what `send` gave. */
  async deliver(body, request = {}) {
    await this.connected();
    const req_id = randomUUID();
    const chat = body.chatid ?? body.from?.userid;
    this.#requests.set(req_id, { chat, socket: this.#socket, at: this.now(), streams: new Map(), ...request });
    const cmd = body.msgtype === "event" ? "aibot_event_callback" : "aibot_msg_callback";
    this.#socket.send(JSON.stringify({ cmd, headers: { req_id }, body }));
  }

  /** Presses a button of a card, as that user sees it. */
  click(user, message, label) {
    const { card_type, task_id, button_list } = message.cardFor[user] ?? message.card;
    const event_key = button_list.find(({ text }) => text === label).key;
    const event = { eventtype: "template_card_event", template_card_event: { card_type, event_key, task_id } };
    const envelope = this.#envelope(user, message.chat === user ? undefined : message.chat);
    return this.deliver({ ...envelope, msgtype: "event", event }, { clicked: message });
  }

  /** The `image` or `file` of a message: encrypted, and there for five minutes. */
  attach(content, name) {
    const key = randomBytes(32);
    const bytes = Buffer.from(content);
    const padding = 32 - (bytes.length % 32);
    const cipher = createCipheriv("aes-256-cbc", key, key.subarray(0, 16)).setAutoPadding(false);
    const sealed = cipher.update(Buffer.concat([bytes, Buffer.alloc(padding, padding)]));
    const path = `/media/${randomUUID()}`;
    this.#media.set(path, { sealed, name, at: this.now() });
    return { url: this.origin + path, aeskey: key.toString("base64").replace(/=$/, "") };
  }

  /** Lets the robot push to a chat, as if someone there had once written to it. */
  know(chat) {
    this.#known.add(chat);
  }

  in(chat) {
    return this.messages.filter((message) => message.chat === chat);
  }

  textIn(chat) {
    return this.in(chat)
      .flatMap(({ text }) => text ?? [])
      .join("\n");
  }

  /** Waits for a message that has these words, or of which this holds. */
  shown(chat, wanted) {
    const holds = typeof wanted === "function" ? wanted : ({ text }) => text?.includes(wanted);
    const seen = () => JSON.stringify([this.in(chat).map(({ type, text }) => [type, text]), this.violations]);
    return until(
      () => `${wanted} in ${chat}: ${seen().slice(-4000)}`,
      () => this.in(chat).find(holds),
    );
  }

  goDown() {
    this.#isDown = true;
    this.#socket = undefined;
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  comeUp() {
    this.#isDown = false;
  }

  /** The next messages get this error code. By default it is that for too high a rate. */
  throttle(times = 1, errcode = undefined) {
    this.#failures.push(...Array(times).fill(errcode));
  }

  expireStreams() {
    for (const { streams } of this.#requests.values()) for (const each of streams.values()) each.isExpired = true;
  }

  /** As when another program connects as the same robot. */
  evict() {
    const body = { msgid: randomUUID(), msgtype: "event", event: { eventtype: "disconnected_event" } };
    this.#socket?.send(JSON.stringify({ cmd: "aibot_event_callback", headers: { req_id: randomUUID() }, body }));
    this.#socket?.close();
    this.#socket = undefined;
  }

  /** Forgets the login, and leaves the socket open. */
  unsubscribe() {
    this.#socket = undefined;
  }

  async stop() {
    this.goDown();
    this.server.closeAllConnections();
    await once(this.server.close(), "close");
  }

  #envelope(userid, chatid) {
    return {
      msgid: randomUUID(),
      aibotid: this.botId,
      chatid,
      chattype: chatid ? "group" : "single",
      from: { userid },
    };
  }

  #accept(socket) {
    socket.on("error", () => {});
    socket.on("close", () => {
      if (this.#socket === socket) this.#socket = undefined;
    });
    socket.on("message", (data) => {
      const { cmd, headers, body } = JSON.parse(data);
      const answer = this.#answer(() => ({ body: this.#carryOut(socket, cmd, headers.req_id, body) }));
      socket.send(JSON.stringify({ headers, ...answer }));
    });
  }

  #answer(work) {
    try {
      return { errcode: 0, errmsg: "ok", ...work() };
    } catch (error) {
      if (error.isViolation !== false) this.violations.push(error.message);
      this.rejections.push(error.errcode);
      return { errcode: error.errcode ?? 40058, errmsg: error.message };
    }
  }

  #carryOut(socket, cmd, id, body) {
    if (cmd === "aibot_subscribe") {
      check(body.bot_id === this.botId && body.secret === this.secret, 853000, "invalid bot_id or secret", false);
      this.evict();
      this.#socket = socket;
      return;
    }
    if (cmd === "ping") return;
    check(socket === this.#socket, 846609, "aibot websocket not subscribed", false);
    if (cmd === "aibot_send_msg") return this.#push(body);
    if (cmd.startsWith("aibot_upload_media_")) return this.#upload(cmd.split("_").at(-1), body);
    const request = this.#requests.get(id);
    check(request?.socket === socket, 846605, "invalid req_id", !request);
    if (cmd === "aibot_respond_update_msg") return this.#updateCard(request, body);
    check(cmd === "aibot_respond_msg" && body.msgtype === "stream", 40008, `invalid message type in ${cmd}`);
    return this.#stream(request, body.stream);
  }

  #stream({ chat, clicked, streams }, { id, content, finish, msg_item }) {
    check(!clicked, 846605, "an event's req_id cannot stream");
    check(!msg_item, 40058, "no inline images on the socket");
    checkText(content, 20_480);
    const message = streams.get(id) ?? { chat, type: "stream", frames: [], at: this.now() };
    check(!message.isExpired, 846608, "stream message update expired", false);
    check(this.now() - message.at <= 6 * MINUTE, 846608, "stream message update expired");
    // The same frame comes again when its acknowledgement was lost.
    check(!message.isFinished || (finish && message.text === content), 846608, "stream is finished");
    this.#count(chat);
    Object.assign(message, { text: content, isFinished: finish }).frames.push(content);
    this.#checkMentions(content);
    if (!streams.has(id)) this.messages.push(message);
    streams.set(id, message);
  }

  #push({ chatid: chat, msgtype: type, ...body }) {
    check(this.#known.has(chat), 846607, "this chat has never written to the robot", false);
    let shown;
    if (type === "markdown") {
      checkText(body.markdown.content, 20_480);
      shown = { text: body.markdown.content };
    } else if (type === "template_card") {
      const card = body.template_card;
      checkCard(card);
      check(!this.messages.some((each) => each.card?.task_id === card.task_id), 42014, "task_id is used");
      shown = { card, cardFor: {} };
    } else shown = this.#uploaded(type, body[type]?.media_id);
    this.#count(chat);
    this.#show({ chat, type, ...shown });
  }

  #updateCard({ clicked, at }, { template_card: card, userids }) {
    check(clicked, 846606, "only a click's req_id can update a card");
    check(this.now() - at <= 5000, 846604, "a card's update came after 5 s");
    checkCard(card);
    check(card.task_id === clicked.card.task_id, 42014, "task_id differs");
    if (userids) for (const user of userids) clicked.cardFor[user] = card;
    else Object.assign(clicked, { card, cardFor: {} });
  }

  #upload(stage, body) {
    if (stage === "init") {
      const most = { image: 10 * MB, file: 20 * MB }[body.type];
      check(body.total_size >= 5 && body.total_size <= most && body.total_chunks <= 100, 40006, "invalid file size");
      check(Buffer.byteLength(body.filename) <= 256, 40058, "filename is too long");
      const upload_id = randomUUID();
      this.#uploads.set(upload_id, { ...body, name: body.filename, pieces: [] });
      return { upload_id };
    }
    const upload = this.#uploads.get(body.upload_id);
    if (stage === "chunk") {
      upload.pieces[body.chunk_index] = Buffer.from(body.base64_data, "base64");
      return check(upload.pieces[body.chunk_index].length <= MB / 2, 40006, "piece is too large");
    }
    upload.bytes = Buffer.concat(upload.pieces);
    check(upload.bytes.length === upload.total_size && md5(upload.bytes) === upload.md5, 40058, "upload is damaged");
    check(upload.type !== "image" || isPicture(upload.bytes), 40005, "invalid image type");
    return { type: upload.type, media_id: body.upload_id };
  }

  #uploaded(type, id) {
    const upload = this.#uploads.get(id);
    check(upload?.bytes && upload.type === type, 40007, `invalid media_id for ${type}`);
    return { name: upload.name, bytes: upload.bytes };
  }

  /** Every frame of a stream counts. */
  #count(chat, perMinute = 30, errcode = 846607) {
    if (this.#failures.length > 0) throw new Rejection(this.#failures.shift() ?? errcode, "try later", false);
    const times = this.#sent.get(chat) ?? [];
    const within = (ms) => times.filter((at) => this.now() - at < ms).length;
    check(within(MINUTE) < perMinute && within(60 * MINUTE) < 1000, errcode, `frequency limit exceeded in ${chat}`);
    this.#sent.set(chat, [...times, this.now()]);
  }

  #checkMentions(text = "") {
    if (/<@[^>]*>|(?<!\w)@(all\b|所有人)/i.test(text)) this.violations.push(`mentions someone: ${text.slice(0, 200)}`);
  }

  #show(message) {
    this.#checkMentions(message.text);
    this.messages.push({ ...message, at: this.now() });
  }

  async #serve(request, response) {
    const bytes = await buffer(request).catch(() => undefined);
    if (this.#isDown || !bytes) return response.writeHead(503).end("Service Unavailable");
    const { pathname, searchParams } = new URL(request.url, this.origin);
    if (pathname.startsWith("/media/")) return this.#download(this.#media.get(pathname), response);
    const headers = { "content-type": request.headers["content-type"] };
    const form = pathname.endsWith("/upload_media") && (await new Response(bytes, { headers }).formData());
    const file = form && { name: form.get("media").name, bytes: Buffer.from(await form.get("media").arrayBuffer()) };
    const answer = this.#answer(() => {
      check(searchParams.get("key") === this.webhookKey, 93000, "invalid webhook url", false);
      if (!file) return this.#notify(JSON.parse(bytes));
      check(file.bytes.length >= 5 && file.bytes.length <= 20 * MB, 40006, "invalid file size");
      const media_id = randomUUID();
      this.#uploads.set(media_id, { ...file, type: searchParams.get("type") });
      return { media_id };
    });
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  }

  #download(media, response) {
    this.downloads++;
    if (!media || this.now() - media.at > 5 * MINUTE) return response.writeHead(403).end();
    if (media.name)
      response.setHeader("content-disposition", `attachment; filename="${encodeURIComponent(media.name)}"`);
    response.end(media.sealed);
  }

  #notify({ msgtype: type, ...body }) {
    let shown;
    if (type === "markdown") {
      checkText(body.markdown.content, 4096);
      shown = { text: body.markdown.content };
    } else if (type === "image") {
      const bytes = Buffer.from(body.image.base64, "base64");
      check(bytes.length <= 2 * MB && isPicture(bytes) && md5(bytes) === body.image.md5, 40009, "invalid image");
      shown = { bytes };
    } else shown = this.#uploaded(type, body[type]?.media_id);
    this.#count("webhook", 20, 45009);
    this.#show({ chat: "webhook", type, ...shown });
  }
}
