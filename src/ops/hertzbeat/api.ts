// HertzBeat's REST API: the login, the envelope around every answer, and pages.
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";
import { formsOf } from "../../core/secrets.js";
import { oneLine } from "../../core/text.js";
import { type Connection, isRefusal, type OpsRequest } from "../connection.js";

const PAGE_SIZE = 200;
const MAX_ITEMS = 20_000;
const MAX_RESTARTS = 3;
const LOGIN_FAILED = 5;

const envelope = z.object({ code: z.number(), msg: z.string().nullish(), data: z.unknown().optional() });
const tokens = new WeakMap<Connection, string>();

interface Request extends Omit<OpsRequest, "signal" | "headers"> {
  /** Secrets in the body, which an error may quote. */
  secrets?: string[];
}

/** The server answered, and not with what was asked for. */
export class Rejection extends Error {}

/** For `.catch`, where an older version lacks the route. */
export function unlessRejected(error: unknown): undefined {
  if (error instanceof Rejection) return undefined;
  throw error;
}

/** One tool call's use of a server. */
export class Api {
  constructor(
    readonly connection: Connection,
    private readonly signal: AbortSignal,
    readonly isOneOfSeveral = false,
  ) {}

  async call<T>(path: string, shape: z.ZodType<T>, { secrets, ...request }: Request = {}): Promise<T> {
    const { connection, signal } = this;
    const send = (token?: string) =>
      connection.read(path, { ...request, signal, headers: token ? { authorization: `Bearer ${token}` } : {} });
    const known = tokens.get(connection) ?? connection.server.token;
    let answer = await send(known ?? (await this.logIn()));
    // A request that was refused did nothing, so a write may be sent again too.
    if (answer.status === 401 && known && connection.server.login) answer = await send(await this.logIn());
    return this.unwrap(path, shape, answer, secrets);
  }

  /** Every page. The order is by id, which an update between two pages cannot change. */
  async list<T extends { id: number }>(path: string, item: z.ZodType<T>, query?: Request["query"]): Promise<T[]> {
    const page = z.object({ content: z.array(item), totalElements: z.number() });
    const items = new Map<number, T>();
    for (let pageIndex = 0, total = 0, restarts = 0; ; pageIndex++) {
      const { content, totalElements } = await this.call(path, page, {
        query: { ...query, sort: "id", order: "asc", pageIndex, pageSize: PAGE_SIZE },
      });
      if (totalElements > MAX_ITEMS)
        throw new Refusal("too_large", `${path} has ${totalElements} entries, and at most ${MAX_ITEMS} are read.`);
      const hasShrunk = totalElements < total;
      total = totalElements;
      // When one on an earlier page goes, as a firing alert does, another slips back onto that page unseen.
      if (hasShrunk && pageIndex > 0) {
        if (++restarts > MAX_RESTARTS)
          throw new Rejection(`${path} of ${this.connection.label} keeps changing while it is read. Try again.`);
        items.clear();
        pageIndex = -1;
        continue;
      }
      const before = items.size;
      for (const each of content) items.set(each.id, each);
      if (items.size >= totalElements) return [...items.values()];
      if (items.size === before)
        throw new Rejection(`${this.connection.label} gave ${before} of the ${totalElements} in ${path}. Try again.`);
    }
  }

  private async logIn(): Promise<string | undefined> {
    const { connection, signal } = this;
    const { login } = connection.server;
    if (!login) return undefined;
    const path = "/api/account/auth/form";
    const body = { type: 0, identifier: login.user, credential: login.password };
    const { token } = this.unwrap(path, z.object({ token: z.string() }), await connection.read(path, { body, signal }));
    tokens.set(connection, token);
    return token;
  }

  private unwrap<T>(
    path: string,
    shape: z.ZodType<T>,
    { status, text }: { status: number; text: string },
    secrets: string[] = [],
  ): T {
    const { label } = this.connection;
    const { data: reply } = envelope.safeParse(tryParseJson(text));
    if (isRefusal(status)) throw this.connection.refusedAccess(status);
    if (reply?.code === LOGIN_FAILED) throw this.connection.refusedAccess(401);
    if (!reply)
      throw new Rejection(
        `${label} answered ${path} with HTTP ${status}, and not as HertzBeat does. Is the url right?`,
      );
    if (reply.code !== 0 || status >= 400)
      throw new Rejection(
        `${label} reports an error (code ${reply.code}): ${oneLine(masked(reply.msg ?? "no reason", secrets), 2000)}`,
      );
    const { data, error } = shape.safeParse(reply.data);
    if (!error) return data;
    throw new Rejection(
      `${label} answered ${path} in a form that is not that of 1.7 or 1.8: ${oneLine(z.prettifyError(error), 200)}`,
    );
  }
}

/** Before the text is cut or its lines are joined, after which the journal would not recognize a key. */
const masked = (text: string, secrets: string[]) =>
  secrets
    .flatMap((secret) => [...formsOf(secret), secret.trim(), secret.trim().replace(/\s+/g, " ")])
    .filter(Boolean)
    .reduce((rest, form) => rest.replaceAll(form, "[redacted]"), text);
