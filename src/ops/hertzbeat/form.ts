// The form of a type of monitor, and a model's values held against it.
import { Refusal } from "../../core/errors.js";
import { describeHost, parseHostRule } from "../../core/hosts.js";
import { isObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { NOT_RUN } from "../../core/never-ran.js";
import { oneLine } from "../../core/text.js";
import { mentionsSecret, referenceTo } from "../../network/secrets.js";
import type { Secret } from "../../settings/network.js";
import { closest, listed, plain, withLabels } from "../names.js";
import type { Api } from "./api.js";
import { LANGUAGES } from "./catalogue.js";
import { numberOf } from "./digest.js";
import { type FormField, formShape } from "./shapes.js";

/** Many templates take a key or a token as plain text. */
const SECRET_NAME = /(passw(or)?d|passphrase|secret|token|authoriz(e|ation)|cookie|community|key)_*$/i;
const ONLY_REFERENCE = /^((Bearer|Basic|Token) )?\$\{secret:[A-Za-z_][\w-]*\}$/;
const PASSWORD_IN_URL = /\/\/[^/\s]*:[^/\s]*@|[?&;](password|pwd|(access_)?token|api_?key)=/i;
const LITERAL = `must be given as ${referenceTo("NAME")}, never as itself. A person adds [secrets.NAME] to tenax.toml, with env or file and with hosts = [the monitored host], and restarts Tenax. Do not ask for the value. One that was typed into this conversation should be changed`;

/** By field, as the server takes them, but with secrets still as references. */
export type Values = Record<string, string>;

export const formOf = (api: Api, app: string) => api.call(`/api/apps/${encodeURIComponent(app)}/params`, formShape);

export const isSecret = ({ field, type }: FormField) =>
  type === "password" || (type.startsWith("text") && SECRET_NAME.test(field));

/** A switch that nobody touches is off, as on HertzBeat's own page. */
const defaultOf = (field: FormField) =>
  isSecret(field) ? "" : field.defaultValue || (field.type === "boolean" ? "false" : "");

export const mustBeGiven = (field: FormField) => Boolean(field.required) && defaultOf(field) === "";

const labelsOf = ({ name }: FormField) => LANGUAGES.map((lang) => name[lang] ?? "");

export function describeField(field: FormField): string {
  const { type, range, options, placeholder, depend } = field;
  const facts = [
    isSecret(field) ? "a secret" : options.length > 0 ? options.map(({ value }) => value).join(" | ") : type,
    range,
    defaultOf(field) && `default ${defaultOf(field)}`,
    ...Object.entries(depend ?? {}).map(([other, values]) => `if ${other} is ${values.join(" or ")}`),
    !isSecret(field) && placeholder,
  ];
  return oneLine(`${withLabels(field.field, labelsOf(field))}: ${facts.filter(Boolean).join(", ")}`, 300);
}

export function describeSecrets(secrets: Secret[]): string {
  const known = secrets.map(({ name, hosts }) => `${referenceTo(name)} for ${hosts.map(describeHost).join(" and ")}`);
  return `Never ask for a secret's value. Give it as ${referenceTo("NAME")}, from [secrets.NAME] of tenax.toml, which has: ${listed(known) || "none"}.`;
}

/** Refuses with every fault at once, so that a person is asked only once. */
export function fillForm(form: FormField[], given: JsonObject): Values {
  const faults: string[] = [];
  const values: Values = {};
  for (const [name, value] of Object.entries(given)) {
    const [field] = closest(
      form,
      (each) => each.field === name,
      (each) => [each.field, ...labelsOf(each)].some((label) => label !== "" && plain(label) === plain(name)),
    );
    const text = (isObject(value) ? JSON.stringify(value) : String(value ?? "")).trim();
    if (!field) faults.push(`${oneLine(name, 60)} is not one of ${form.map((each) => each.field).join(", ")}`);
    else if (text) values[field.field] = optionOf(field, text) ?? text;
  }
  Object.assign(values, splitAddress(form, values));
  for (const field of form) {
    const value = values[field.field] ?? defaultOf(field);
    const fault = value ? faultOf(field, value) : field.required && `is missing. Ask for ${describeField(field)}`;
    if (fault) faults.push(`${field.field} ${fault}`);
    if (value) values[field.field] = value;
  }
  if (faults.length > 0) throw new Refusal("invalid", `${NOT_RUN}, because of the form.\n- ${faults.join(".\n- ")}.`);
  return values;
}

function optionOf({ type, options }: FormField, text: string): string | undefined {
  if (type === "boolean") return text.toLowerCase();
  return options.find(({ value, label }) => [value, label].some((each) => plain(each) === plain(text)))?.value;
}

/** People give a URL or HOST:PORT where the form has a field for each part. */
function splitAddress(form: FormField[], values: Values): Values {
  const has = (name: string) => form.some(({ field }) => field === name);
  const { host = "", port, ssl } = values;
  const url = /^https?:\/\//i.test(host) && has("ssl") ? URL.parse(host) : null;
  const address = parseHostRule(url?.host ?? host);
  const path = url ? `${url.pathname}${url.search}`.replace(/^\/$/, "") : "";
  if (!address || url?.password || (path && !has("uri"))) return {};
  const isSecure = url ? url.protocol === "https:" : ssl === "true";
  const hasWebDefault = form.some(({ field, defaultValue }) => field === "port" && defaultValue === "80");
  const usualPort = url || hasWebDefault ? (isSecure ? 443 : 80) : undefined;
  const chosenPort = address.port ?? port ?? usualPort;
  return {
    host: address.host,
    ...(has("port") && chosenPort && { port: String(chosenPort) }),
    ...(url && { ssl: String(isSecure) }),
    ...(path && { uri: path }),
  };
}

/** No fault quotes the value, which may be a password. */
function faultOf(field: FormField, value: string): string | undefined {
  const { type, range, limit, options } = field;
  if (isSecret(field)) return ONLY_REFERENCE.test(value) ? undefined : LITERAL;
  if (type === "key-value") {
    const pairs = tryParseJson(value);
    if (!isObject(pairs)) return "must be an object of names and values";
    const bare = Object.entries(pairs).find(([key, each]) => SECRET_NAME.test(key) && !ONLY_REFERENCE.test(`${each}`));
    return bare && `has ${oneLine(bare[0], 60)}, which ${LITERAL}`;
  }
  if (mentionsSecret(value)) return "is not a field for a secret";
  if (PASSWORD_IN_URL.test(value)) return `holds a password, which belongs in its own field and ${LITERAL}`;
  if (type === "host" && !/^[\w.:-]+$/.test(value)) return "must be a host's name or address alone";
  if (type === "boolean" && value !== "true" && value !== "false") return "must be true or false";
  if (type === "number" && !isWithin(numberOf(value), range)) return `must be a number${range && ` in ${range}`}`;
  if (options.length > 0 && !options.some((option) => option.value === value))
    return `must be one of ${options.map((option) => option.value).join(", ")}`;
  return limit && value.length > limit ? `must have at most ${limit} characters` : undefined;
}

/** A range of another form than [LOW,HIGH] is left to the server. */
function isWithin(value: number | undefined, range: string): boolean {
  const [, low = -Infinity, high = Infinity] = /^\[(-?[\d.]+), *(-?[\d.]+)\]$/.exec(range) ?? [];
  return value !== undefined && value >= Number(low) && value <= Number(high);
}
