// What a server has: its version, monitors, rules and types of monitor.
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { isAddress, parseHostRule } from "../../core/hosts.js";
import { closest, listed, plain, withLabels, wordsOf } from "../names.js";
import { type Api, unlessRejected } from "./api.js";
import { type Dialect, type Monitor, monitorShape, ruleShape, typeNames } from "./shapes.js";

export const LANGUAGES = ["en-US", "zh-CN"];

// Both are filtered here: the server's search takes 192.0.2.1 for 192.0.2.10, and any one label for all.
export const monitorsOf = (api: Api) => api.list("/api/monitors", monitorShape);
export const rulesOf = (api: Api) => api.list("/api/alert/defines", ruleShape);

/** No route gives the version. A monitor's address field tells it, or else a route that came with 1.8. */
export async function dialectOf(api: Api, monitors: Monitor[]): Promise<Dialect> {
  const known = monitors.find(({ dialect }) => dialect)?.dialect;
  if (known) return known;
  const stores = z.object({ hasPromqlExecutor: z.boolean() });
  return (await api.call("/api/alert/define/datasource/status", stores).catch(unlessRejected)) ? "1.8" : "1.7";
}

export const describeMonitor = ({ name, app, address, id }: Monitor) =>
  `${JSON.stringify(name)} (${app}, ${address}, id ${id})`;

const hostOf = (address: string) => parseHostRule(address)?.host ?? address;

/** By id, name, address or a part of one. */
export function monitorsLike(monitors: Monitor[], given: string): Monitor[] {
  const wanted = given.trim().toLowerCase();
  const address = URL.parse(wanted)?.host || wanted;
  const words = isAddress(hostOf(address)) ? [] : wordsOf(address);
  return closest(
    monitors,
    ({ id, name }) => String(id) === wanted || name === given,
    ({ name }) => name.toLowerCase() === wanted,
    (each) => [each.address.toLowerCase(), hostOf(each.address)].includes(address),
    (each) => each.address.toLowerCase() === hostOf(address),
    ({ name }) => words.length > 0 && plain(name) === plain(wanted),
    (each) => words.length > 0 && `${each.name} ${each.address}`.toLowerCase().includes(wanted),
    (each) => words.length > 0 && words.every((word) => plain(`${each.name} ${each.app}`).includes(word)),
  );
}

/** At least one. */
export function findMonitors(monitors: Monitor[], given: string): Monitor[] {
  const found = monitorsLike(monitors, given);
  if (found.length > 0) return found;
  const all = listed(monitors.map(describeMonitor)) || "none";
  throw new Refusal("not_found", `No monitor matches ${JSON.stringify(given)}. There are: ${all}.`);
}

export function onlyOne(found: Monitor[], given: string): Monitor {
  if (found[0] && found.length === 1) return found[0];
  throw new Refusal(
    "conflict",
    `${JSON.stringify(given)} could be ${listed(found.map(describeMonitor))}. Ask which, unless the request says.`,
  );
}

/** The id of the type that `given` names, such as `website` for 网站. */
export async function findType(api: Api, given: string): Promise<string> {
  const names = await Promise.all(
    LANGUAGES.map((lang) => api.call("/api/apps/defines", typeNames, { query: { lang } })),
  );
  const types = Object.keys(names[0] ?? {}).map((app) => ({ app, labels: names.map((each) => each[app] ?? "") }));
  const has = (part: string) => (type: (typeof types)[number]) =>
    part !== "" && [type.app, ...type.labels].some((name) => plain(name).includes(part));
  const found = closest(
    types,
    ({ app }) => plain(app) === plain(given),
    ({ labels }) => labels.some((label) => label !== "" && plain(label) === plain(given)),
    ({ app }) => app === "website" && /^(web(service|page|app|服务)|网页)$/.test(plain(given)),
    has(plain(given)),
  );
  if (found[0] && found.length === 1) return found[0].app;
  const near = closest(found.length > 0 ? found : types, (type) => wordsOf(given).some((word) => has(word)(type)));
  const choices =
    near.length > 0 ? near.map(({ app, labels }) => withLabels(app, labels)) : types.map(({ app }) => app).sort();
  throw new Refusal(
    "not_found",
    `${JSON.stringify(given)} is not one type of monitor. Choose: ${listed(choices, 200)}.`,
  );
}
