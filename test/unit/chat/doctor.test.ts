import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { Profiles } from "../../../src/settings/profiles.js";
import { checkChats } from "../../../src/setup/check-chat.js";
import { BOT_SCOPES } from "../../../src/setup/check-slack.js";
import { APP_TOKEN, BOT_TOKEN, FakeSlack } from "../../support/slack.js";
import { settingsOf } from "../../support/tool-calls.js";

async function findings(toml) {
  const settings = settingsOf(toml);
  const found = await checkChats(settings, new Profiles(settings).read());
  return found.map(({ subject, level, text }) => `${level} ${subject}: ${text}`).join("\n");
}

test("the doctor names what keeps a chat from working", async () => {
  const slack = await FakeSlack.start();
  onTestFinished(() => slack.stop());
  const wecom = '[wecom]\nbot_id = "b"\nsecret = "s"\n';
  for (const [toml, expected] of [
    ["", /^$/],
    [
      `${slack.toml}users = ["U1"]\napprovers = ["U1"]`,
      /^ok slack: .*bot_token\nok slack: .*app_token\nok slack: lists 1 user, 0 groups and 1 approver$/,
    ],
    [slack.toml.replace(BOT_TOKEN, "xoxb-old"), /problem slack: Slack refuses bot_token \(invalid_auth\)/],
    [slack.toml.replace("xoxb-", "xoxp-"), /problem slack: bot_token must begin with xoxb-/],
    [slack.toml.replace(APP_TOKEN, "xapp-old"), /problem slack: Slack refuses app_token .*connections:write/],
    [slack.toml.replace("/api/", "/page/"), /problem slack: .*answered 200, and not as Slack does/],
    [`${slack.toml}users = ["@ann"]`, /problem slack: users: "@ann" is not a person's id/],
    [`${slack.toml}groups = ["#ops"]`, /problem slack: groups: "#ops" is not a channel's id/],
    [`${slack.toml}accounts = { ann = "U1" }`, /problem slack: accounts: "ann" is not a person's id/],
    [wecom, /wecom: bot_id and secret are not tried/],
    ['[slack]\nusers = ["U1"]', /problem slack: .*no keys/],
    [wecom, /problem wecom: Nobody may use it/],
    [`${wecom}users = ["ann"]`, /warning wecom: .*nothing can be approved/],
    [`${wecom}users = ["ann"]\nagent = "flnk"`, /problem wecom: agent: .*flnk/],
    ['[wecom.webhooks]\nops = "693a91f6"', /problem wecom-webhook: ops is not a group webhook's address/],
    ['[[alerts.rules]]\nmatch = { job = "x" }\nchat = "slack:C9"', /problem alerts: .*do not list "slack:C9"/],
  ])
    expect(await findings(toml)).toMatch(expected);
});

test("the doctor asks for the scopes of the manifest in the docs, and opens no socket", async () => {
  const slack = await FakeSlack.start();
  onTestFinished(() => slack.stop());
  const [, manifest] = /```yaml\n(.*?)```/s.exec(readFileSync("docs/slack.md", "utf8"));
  const toml = `${slack.toml}users = ["U1"]\napprovers = ["U1"]`;
  slack.scopes = parse(manifest).oauth_config.scopes.bot;
  expect(slack.scopes).toEqual(BOT_SCOPES);
  expect(await findings(toml)).not.toMatch(/problem|warning/);
  slack.scopes = BOT_SCOPES.filter((scope) => scope !== "files:read");
  expect(await findings(toml)).toMatch(/warning slack: The bot lacks files:read\. .*reinstall/);
  slack.scopes = ["files:read"];
  expect(await findings(toml)).toMatch(/problem slack: The bot lacks .*chat:write/);
  slack.throttle("auth.test", 1);
  expect(await findings(toml)).toMatch(/warning slack: Slack is too busy to try bot_token/);
  expect(slack.connections).toBe(0);
});
