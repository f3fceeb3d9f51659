// [network] and [secrets], with the proxy and CA variables that other programs read too.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { rootCertificates } from "node:tls";
import { SetupError } from "../core/errors.js";
import { type HostRule, includes, parseHostRule } from "../core/hosts.js";
import { isMasked } from "../core/secrets.js";
import type { LoadedFile } from "./file.js";
import { readText } from "./read-text.js";

export interface Secret {
  name: string;
  value: string;
  hosts: HostRule[];
  /** The file that holds it. */
  path?: string;
}

export interface NetworkSettings {
  /** Private hosts that are open to every task. */
  allow: HostRule[];
  /** Private hosts that a task may ask for. */
  mayAllow: HostRule[];
  isClosedByDefault: boolean;
  proxies: { http?: string; https?: string; except: HostRule[] };
  /** The company's own authorities, in PEM: those that Node does not know. */
  certificates: string[];
  secrets: Secret[];
  /** What this shell's variables leave out. That must not stop a command that only talks to the server. */
  notices: string[];
}

type Env = (name: string) => string | undefined;

const CA_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

const rulesOf = (texts: string[] = []) => texts.flatMap((text) => parseHostRule(text) ?? []);

export function isPermitted({ allow, mayAllow }: NetworkSettings, rule: HostRule): boolean {
  return [...allow, ...mayAllow].some((each) => includes(each, rule));
}

export function readNetwork(file: LoadedFile, env: Env, configPath: string): NetworkSettings {
  const { network } = file.values;
  const beside = (path: string) => resolve(dirname(configPath), path);
  const notices: string[] = [];
  return {
    notices,
    allow: rulesOf(network.allow),
    mayAllow: rulesOf(network.may_allow),
    isClosedByDefault: network.default === "none",
    proxies: readProxies(env, network, notices),
    certificates: readCertificates(env, network.ca_file && beside(network.ca_file)),
    secrets: Object.entries(file.values.secrets).flatMap(([name, { value, env: variable, file: path, hosts }]) => {
      const found = value ?? (variable ? env(variable) : readText(beside(path ?? ""), `secrets.${name}.file`)?.trim());
      const fault = (text: string) => new SetupError(`${file.placeOf("secrets", name)}: secrets.${name} ${text}`);
      if (!found && variable) {
        notices.push(fault(`cannot be used, because the variable ${variable} is not set.`).message);
        return [];
      }
      if (!found) throw fault("is empty.");
      if (!isMasked(found)) throw fault("could not be masked, because it is a common word or has under 8 characters.");
      return { name, value: found, hosts: rulesOf(hosts), path: path && beside(path) };
    }),
  };
}

function readProxies(
  env: Env,
  given: { proxy?: string; no_proxy?: string[] },
  notices: string[],
): NetworkSettings["proxies"] {
  const either = (name: string) => env(name) ?? env(name.toUpperCase());
  const urlOf = (text: string) =>
    [text.includes("://") ? text : `http://${text}`].find((url) => URL.canParse(url) && /^https?:/i.test(url));
  const own = given.proxy ? urlOf(given.proxy) : undefined;
  if (given.proxy && !own)
    throw new SetupError("network.proxy is not an HTTP proxy. Set it to one such as http://proxy.example.com:3128.");
  const proxy = (name: string) => {
    const text = either(name);
    if (text && !urlOf(text))
      notices.push(`${name.toUpperCase()} is not an HTTP proxy, so tasks do not use it. Set network.proxy to one.`);
    return (text && urlOf(text)) || own;
  };
  const except = either("no_proxy")?.split(/[,\s]+/) ?? given.no_proxy ?? [];
  if (except.includes("*")) return { except: [] };
  // To curl and the rest, a name in this list takes in the names below it.
  const withBelow = except.map((text) => text.replace(/^\*?\./, "")).flatMap((name) => [name, `*.${name}`]);
  return { http: proxy("http_proxy"), https: proxy("https_proxy"), except: rulesOf(withBelow) };
}

function readCertificates(env: Env, ownFile: string | undefined): string[] {
  const pemsIn = (text = "") => text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const own = ownFile ? pemsIn(readText(ownFile, "network.ca_file")) : [];
  if (ownFile && own.length === 0) throw new SetupError(`${ownFile}, the network.ca_file, has no certificate in PEM.`);
  const files = new Set(
    [...CA_VARIABLES.flatMap((name) => env(name) ?? []), ...SYSTEM_BUNDLES].filter((path) => existsSync(path)),
  );
  const all = [...own, ...[...files].flatMap((path) => pemsIn(readText(path, undefined)))];
  const digits = (pem: string) => pem.replace(/\s/g, "");
  const byDigits = new Map(all.map((pem) => [digits(pem), pem]));
  if (byDigits.size > 0) for (const known of rootCertificates) byDigits.delete(digits(known));
  return [...byDigits.values()];
}
