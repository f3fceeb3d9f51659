import { expect, test } from "vitest";
import { isSlacks } from "../../../src/server/chat/slack/api.js";
import { clickOf, receivedOf } from "../../../src/server/chat/slack/events.js";
import { plainText, withoutMentions } from "../../../src/server/chat/slack/markup.js";

test.each([
  ["<@UBOT>: count them", "count them"],
  ["ask <@U1> in <#C1|ops>, <!here> <!subteam^S1|@dba>", "ask @U1 in #ops, @here @dba"],
  ["<https://a.test/?x=1&amp;y=2> <https://a.test|the site>", "https://a.test/?x=1&y=2 the site (https://a.test)"],
  ["<http://report.md|report.md> <mailto:a@b.test|a@b.test>", "report.md a@b.test"],
  ["a &lt;b&gt; &amp;lt; &lt;@UBOT&gt;", "a <b> &lt; <@UBOT>"],
])("%s reads as plain text", (markup, plain) => {
  expect(plainText(markup, "UBOT")).toBe(plain);
});

test.each([
  ...["<!channel>", "<!here|here>", "<!everyone>", "<!subteam^S012>", "<@U012>", "@channel", "_@here_", "@U012AB3CD"],
  ...["<\\!channel>", "&lt;!channel&gt;", "&#64;channel", "@**everyone**", "[all](!channel)", "[you](@U012)"],
])("%s is broken, and looks the same", (mention) => {
  const safe = withoutMentions(mention);
  expect(safe).not.toContain(mention);
  expect(safe.replaceAll("\u200b", "")).toBe(mention);
});

test("ordinary code is left as it is", () => {
  const code = "<!DOCTYPE html><!-- a --> @Override a@hereford.test npm i @types/node && [a](https://a.test)";
  expect(withoutMentions(code)).toBe(code);
});

test.each([
  ["https://files.slack.com/files-pri/T1-F1/a", true],
  ["http://127.0.0.1:5000/files/F1", true],
  ["http://127.0.0.1:5001/files/F1", false],
  ["http://files.slack.com/a", false],
  ["https://files.slack.com:8443/a", false],
  ["https://notslack.com/a", false],
  ["https://slack.com.a.test/a", false],
  ["https://slack.com@a.test/a", false],
  ["", false],
])("whether %s may get the token: %s", (address, may) => {
  expect(isSlacks(address, "http://127.0.0.1:5000/api/")).toBe(may);
});

const written = { type: "message", user: "U1", channel: "C1", ts: "2.0", thread_ts: "1.0", text: "hello" };
const read = (event: unknown) => receivedOf({ event }, "UBOT", { download: async () => new Uint8Array() });

test("talk in a thread is passed on as not addressed, and a direct message opens a thread", () => {
  expect(read(written)).toMatchObject({ place: { chat: "C1", thread: "1.0" }, isAddressed: false, isDirect: false });
  const direct = read({ ...written, channel: "D1", thread_ts: undefined });
  expect(direct).toMatchObject({ place: { chat: "D1", thread: "2.0" }, isAddressed: true, isDirect: true });
});

test.each([
  { bot_id: "B1" },
  { user: "UBOT" },
  { user: undefined },
  { subtype: "channel_join" },
  { type: "app_mention", text: "<@UBOT> again", edited: { ts: "3.0" } },
  { type: "reaction_added" },
  { thread_ts: undefined },
  { text: "<@U2> look at this" },
])("a message with %o is ignored", (change) => {
  expect(read({ ...written, ...change })).toBeUndefined();
});

test.each([null, "text", {}, { type: "block_actions", actions: [null] }])("%o is no message and no click", (body) => {
  expect([read(body), clickOf(body)]).toEqual([undefined, undefined]);
});
