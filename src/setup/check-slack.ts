// Whether Slack takes the app's tokens. An address for a socket is asked for, and none is opened.
import { messageOf, rootCause } from "../core/errors.js";
import type { Found } from "../core/findings.js";
import { objectOf, textOf, tryParseJson } from "../core/json.js";
import { oneLine } from "../core/text.js";
import { configuredFetch } from "../network/configured.js";
import type { SlackSettings } from "../settings/chat.js";
import type { Settings } from "../settings/settings.js";

const SLACK_API = "https://slack.com/api/";
const PATIENCE_MS = 10_000;

/** Those of the manifest in docs/slack.md. */
export const BOT_SCOPES = [
  ...["app_mentions:read", "channels:history", "groups:history", "im:history", "mpim:history"],
  ...["chat:write", "files:read", "files:write"],
];

const TOKENS = {
  bot_token: {
    prefix: "xoxb-",
    method: "auth.test",
    fix: "Copy the Bot User OAuth Token from the app's OAuth & Permissions.",
  },
  app_token: {
    prefix: "xapp-",
    method: "apps.connections.open",
    fix: "Generate an app-level token with the scope connections:write, under the app's Basic Information.",
  },
};

const PERSON = /^[UW][A-Z0-9]+$/;
const CHANNEL = /^[CGD][A-Z0-9]+$/;

export async function checkSlack(slack: SlackSettings, { network }: Settings): Promise<Found[]> {
  const api = (slack.url || SLACK_API).replace(/\/$/, "");
  const checkToken = async (name: keyof typeof TOKENS, token: string): Promise<Found[]> => {
    const { prefix, method, fix } = TOKENS[name];
    if (!token.startsWith(prefix)) return [["problem", `${name} must begin with ${prefix}. ${fix}`]];
    const response = await configuredFetch(network)(`${api}/${method}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { ok, error } = objectOf(tryParseJson(await response.text()));
    if (response.status === 429) return [["warning", `Slack is too busy to try ${name}. Try again in a minute.`]];
    if (!response.ok || ok === undefined) throw new Error(`${api} answered ${response.status}, and not as Slack does`);
    if (!ok) return [["problem", `Slack refuses ${name} (${oneLine(textOf(error), 100)}). ${fix}`]];
    const scopes = name === "bot_token" ? response.headers.get("x-oauth-scopes") : null;
    return [["ok", `Slack takes ${name}`], ...(scopes === null ? [] : checkScopes(scopes))];
  };
  const tokens = await Promise.all([checkToken("bot_token", slack.botToken), checkToken("app_token", slack.appToken)])
    .then((found) => found.flat())
    .catch((error): Found[] => {
      const why = oneLine(messageOf(rootCause(error)), 200);
      return [["problem", `Slack cannot be reached (${why}). Check the network, and the proxy if there is one.`]];
    });
  return [...tokens, ...checkIds(slack)];
}

function checkScopes(header: string): Found[] {
  const granted = header.split(",").map((scope) => scope.trim());
  const missing = BOT_SCOPES.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return [];
  // Without any other, some of the bot still works.
  const level = missing.includes("chat:write") ? "problem" : "warning";
  return [[level, `The bot lacks ${missing.join(", ")}. Add that under OAuth & Permissions, and reinstall the app.`]];
}

/** A name in place of an id would match nobody, in silence. */
function checkIds({ users, groups, approvers, accounts = {} }: SlackSettings): Found[] {
  return Object.entries({ users, groups, approvers, accounts: Object.keys(accounts) }).flatMap(([key, ids]) => {
    const [shape, wanted] =
      key === "groups"
        ? [CHANNEL, "a channel's id, such as C045EF6GH. It is at the foot of the channel's details"]
        : [PERSON, `a person's id, such as U012AB3CD. It is under "Copy member ID" in their profile`];
    return ids
      .filter((id) => !shape.test(id))
      .map((id): Found => ["problem", `${key}: ${JSON.stringify(id)} is not ${wanted}.`]);
  });
}
