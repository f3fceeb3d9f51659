import { expect, onTestFinished, test } from "vitest";
import { Profiles } from "../../../src/settings/profiles.js";
import { checkChats } from "../../../src/setup/check-chat.js";
import { BOT_TOKEN, FakeSlack } from "../../support/slack.js";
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
      /^ok slack: .*\nok slack: lists 1 user, 0 groups and 1 approver$/,
    ],
    [slack.toml.replace(BOT_TOKEN, "xoxb-old"), /problem slack: Slack refuses bot_token \(invalid_auth\)/],
    [slack.toml.replace("xoxb-", "xoxp-"), /problem slack: bot_token must begin with xoxb-/],
    ['[slack]\nusers = ["U1"]', /problem slack: .*no keys/],
    [wecom, /problem wecom: Nobody may use it/],
    [`${wecom}users = ["ann"]`, /warning wecom: .*nothing can be approved/],
    [`${wecom}users = ["ann"]\nagent = "flnk"`, /problem wecom: agent: .*flnk/],
    ['[wecom.webhooks]\nops = "693a91f6"', /problem wecom-webhook: ops is not a group webhook's address/],
    ['[[alerts.rules]]\nmatch = { job = "x" }\nchat = "slack:C9"', /problem alerts: .*do not list "slack:C9"/],
  ])
    expect(await findings(toml)).toMatch(expected);
});
