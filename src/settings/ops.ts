// [flink.NAME], [hertzbeat.NAME] and [prometheus.NAME]: the servers that the on-call agents reach.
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
      if (!url || !/^https?:$/.test(url.protocol)) throw fault("needs a url that starts with http:// or https://.");
      const user = table.user ?? decodeURIComponent(url.username);
      const password = secretOf(table.password, table.password_env) ?? decodeURIComponent(url.password);
      if (password && !user) throw fault("has a password and no user.");
      return {
        kind,
        name,
        // What is copied from a browser's address bar ends in the page's own route.
        url: url.origin + url.pathname.replace(/\/+$/, ""),
        token: secretOf(table.token, table.token_env),
        login: user ? { user, password } : undefined,
        headers: table.headers ?? {},
      };
    });
  });
}

export const secretsOfServer = ({ token, login, headers }: OpsServer): (string | undefined)[] => [
  token,
  login?.password,
  ...Object.entries(headers).flatMap(([name, value]) => (/key|token|auth|secret|cookie/i.test(name) ? value : [])),
];
