// [flink.NAME], [hertzbeat.NAME] and [prometheus.NAME]: the servers that the on-call agents reach.
import { unescape as decodePercents } from "node:querystring";
import { SetupError } from "../core/errors.js";
import { OPS_KINDS, type OpsKind } from "../core/ops.js";
import type { LoadedFile } from "./file.js";

export interface OpsServer {
  kind: OpsKind;
  name: string;
  /** With a proxy's path if there is one, and with no slash at its end. */
  url: string;
  token?: string;
  login?: { user: string; password: string };
  headers: Record<string, string>;
}

type Env = (name: string) => string | undefined;

/** One that a variable gives is named this. */
const FROM_VARIABLE = "default";

/** What is copied from a browser or a manual ends in a page's route, or the API's. A final slash keeps it. */
const ROUTES: Record<OpsKind, RegExp> = {
  flink: /\/index\.html$/,
  hertzbeat: /\/(api|dashboard|monitors(\/\d+)?|alert\/(center|setting)|passport\/login)$/,
  prometheus: /\/(api\/v1(\/query)?|graph|query|alerts|targets|rules)$/,
};

export function readOpsServers(file: LoadedFile, env: Env): OpsServer[] {
  return OPS_KINDS.flatMap((kind) => {
    const variable = `TENAX_${kind.toUpperCase()}_URL`;
    const tables = { ...file.values[kind] };
    if (env(variable)) tables[FROM_VARIABLE] = { url: env(variable) };
    return Object.entries(tables).map(([name, table]): OpsServer => {
      const place = name === FROM_VARIABLE && env(variable) ? variable : `${file.placeOf(kind, name)}: ${kind}.${name}`;
      // No message quotes the URL, which may hold a password.
      const fault = (text: string) => new SetupError(`${place} ${text}`);
      const secretOf = (given: string | undefined, from: string | undefined) => {
        if (from && !env(from)) throw fault(`needs the variable ${from}. Export it.`);
        return from ? env(from) : given;
      };
      const url = URL.parse(table.url ?? "");
      if (table.url?.includes("@") && (!url || (url.search + url.hash).includes("@")))
        throw fault("has a url that cannot be read. In a login there, write / ? and # as %2F %3F and %23.");
      if (!url || !/^https?:$/.test(url.protocol)) throw fault("needs a url that starts with http:// or https://.");
      const user = table.user ?? decodePercents(url.username);
      const password = secretOf(table.password, table.password_env) ?? decodePercents(url.password);
      if (password && !user) throw fault("has a password and no user.");
      return {
        kind,
        name,
        url: url.origin + url.pathname.replace(ROUTES[kind], "").replace(/\/+$/, ""),
        token: secretOf(table.token, table.token_env)
          ?.trim()
          .replace(/^Bearer +/i, ""),
        login: user ? { user, password } : undefined,
        headers: table.headers ?? {},
      };
    });
  });
}

export const secretsOfServer = ({ token, login, headers }: OpsServer): (string | undefined)[] => [
  token,
  // HertzBeat comes with its own name as the password, and masking that would break the names of its tools.
  OPS_KINDS.some((kind) => kind === login?.password.toLowerCase()) ? undefined : login?.password,
  login && Buffer.from(`${login.user}:${login.password}`).toString("base64"),
  ...Object.entries(headers).flatMap(([name, value]) =>
    /key|token|auth|secret|cookie/i.test(name) ? [value, value.replace(/^\w+ +/, "")] : [],
  ),
];
