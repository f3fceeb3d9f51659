// Keeps the SDK's one socket logged in, and says in the log when that changes.
import type { Duplex } from "node:stream";
import { WSClient, type WsFrame } from "@wecom/aibot-node-sdk";
import { messageOf } from "../../../core/errors.js";
import { objectOf, textOf } from "../../../core/json.js";
import { Egress } from "../../../network/egress.js";
import type { WecomSettings } from "../../../settings/chat.js";
import type { Log } from "../../../settings/log.js";
import type { NetworkSettings } from "../../../settings/network.js";
import { errorOf } from "./service.js";

const DEFAULT_URL = "wss://openws.work.weixin.qq.com";
const NOT_SUBSCRIBED = 846609;
const LOGIN_MS = 30_000;
/** Two programs that each came back at once would throw each other out all the time. */
const EVICTED_MINUTES = 5;

type Trouble = "down" | "refused" | "evicted";
export type Callback = (frame: WsFrame<unknown>) => void;

export class Connection {
  private client?: WSClient;
  private isLoggedIn = false;
  private trouble?: Trouble;
  private timer?: NodeJS.Timeout;
  private receive: Callback = () => {};

  constructor(
    private readonly settings: WecomSettings,
    private readonly network: NetworkSettings,
    private readonly log: Log,
  ) {}

  open(receive: Callback): void {
    this.receive = receive;
    this.connect();
  }

  close(): void {
    clearTimeout(this.timer);
    this.client?.removeAllListeners().disconnect();
    this.client = undefined;
    this.isLoggedIn = false;
  }

  /** The SDK rejects with WeCom's own frame, which this turns into an error. */
  async use<T>(work: (client: WSClient) => Promise<T>): Promise<T> {
    const { client } = this;
    if (!client || !this.isLoggedIn) throw new Error("WeCom is not connected.");
    return work(client).catch((error) => {
      const { errcode, errmsg } = objectOf(error);
      if (typeof errcode !== "number") throw error;
      if (errcode !== NOT_SUBSCRIBED) throw errorOf(errcode, textOf(errmsg));
      if (client === this.client) this.connect();
      throw new Error("WeCom has forgotten the robot's login.");
    });
  }

  /** Always a new client: one that is told to disconnect and connect loses its new socket when the old one closes. */
  private connect(): void {
    this.close();
    const { botId, secret, url = DEFAULT_URL } = this.settings;
    // The SDK's lines repeat at each try, and quote whole frames with the keys of files.
    const quietly = (line: string) => this.log.debug(`WeCom SDK: ${line.replace(/, body=.*/s, "")}`);
    const client = new WSClient({
      botId,
      secret,
      wsUrl: url,
      wsOptions: { handshakeTimeout: LOGIN_MS, ...this.dialling(url) },
      maxReconnectAttempts: -1,
      maxAuthFailureAttempts: -1,
      logger: { debug: quietly, info: quietly, warn: quietly, error: quietly },
    });
    this.client = client;
    // The SDK's heartbeat, which finds a dead socket, starts only after the login.
    client.on("connected", () => this.connectIn(LOGIN_MS));
    client.on("authenticated", () => {
      clearTimeout(this.timer);
      this.isLoggedIn = true;
      this.trouble = undefined;
      this.log.info("WeCom is connected.");
    });
    client.on("disconnected", (reason) => {
      clearTimeout(this.timer);
      if (this.isLoggedIn) this.report("down", `The connection to WeCom was lost (${reason}). Tenax keeps trying.`);
      this.isLoggedIn = false;
    });
    client.on("error", (error) => {
      const cause = messageOf(error);
      if (cause.startsWith("Authentication failed"))
        this.report("refused", `WeCom refused the login: check wecom.bot_id and wecom.secret. ${cause}`);
      else this.report("down", `WeCom cannot be reached, and Tenax keeps trying: ${cause}`);
    });
    client.on("event.disconnected_event", () => {
      this.report(
        "evicted",
        `Another program has connected as this WeCom robot, which can have one connection. Tenax takes it back in ${EVICTED_MINUTES} minutes.`,
      );
      this.close();
      this.connectIn(EVICTED_MINUTES * 60_000);
    });
    client.on("message", this.receive);
    client.on("event.template_card_event", this.receive);
    client.connect();
  }

  private connectIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.connect(), ms);
  }

  private report(trouble: Trouble, line: string): void {
    if (trouble !== this.trouble) this.log.warn(line);
    this.trouble = trouble;
  }

  /** Through the company's proxy, and trusting its authorities. The user named the address, so it is not checked. */
  private dialling(url: string): object {
    const egress = new Egress({ ...this.network, isClosed: false, allowed: [], reachesAll: true });
    const dial = async () => egress.connect(new URL(url.replace(/^ws/, "http")));
    return {
      createConnection(_options: unknown, done: (error: unknown, socket?: Duplex) => void) {
        dial().then((socket) => done(null, socket), done);
      },
    };
  }
}
