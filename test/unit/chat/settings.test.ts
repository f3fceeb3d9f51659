import { expect, test } from "vitest";
import { settingsOf } from "../../support/tool-calls.js";

test("a bot's keys come from its section or its variables, and all but an id are secret", () => {
  const { chat, secrets } = settingsOf('[wecom]\nbot_id = "the-robots-id"\nsecret = "from-the-file"\nusers = ["ann"]', {
    TENAX_WECOM_SECRET: "from-a-variable",
  });
  expect(chat.wecom).toMatchObject({ botId: "the-robots-id", secret: "from-a-variable", users: ["ann"], groups: [] });
  expect(chat.slack).toBeUndefined();
  expect(secrets).toContain("from-a-variable");
  expect(secrets).not.toContain("the-robots-id");
});

test.each([
  ['[slack]\nbot_token = "xoxb-1"', /slack needs bot_token and app_token together/],
  ["[slack]\nbot_token = 1", /bot_token/],
])("%j is refused", (toml, cause) => {
  expect(() => settingsOf(toml)).toThrow(cause);
});
