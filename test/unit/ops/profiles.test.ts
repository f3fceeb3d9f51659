// What the on-call agents mean for everyone else.
import { expect, test } from "vitest";
import { Offer } from "../../../src/activities/offer.js";
import { OPS_KINDS, OPS_TOOLS } from "../../../src/core/ops.js";
import { CONNECTORS, opsSource } from "../../../src/ops/source.js";
import { Profiles } from "../../../src/settings/profiles.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { builtInTools } from "../../../src/tools/index.js";
import { ON_CALL_LOOKS } from "../../../web/src/computer/on-call.js";

const { signal } = new AbortController();

const settingsWith = (kinds: readonly string[]) =>
  loadSettings({
    TENAX_HOME: import.meta.dirname,
    ...Object.fromEntries(kinds.map((kind) => [`TENAX_${kind.toUpperCase()}_URL`, "http://127.0.0.1:9"])),
  });

async function offerOf(agent: string, kinds: readonly string[]) {
  const settings = settingsWith(kinds);
  const roster = new Profiles(settings).read();
  const listing = await opsSource(settings).list("", signal, roster.find(agent));
  const offer = new Offer({ spec: { agent }, state: {} }, "root", roster, builtInTools(settings), [listing]);
  return { offer, shown: offer.definitions(128_000, { allowed: [] }) };
}

test.each(OPS_KINDS)(
  "the tools of %s are those that profiles may list, and the page has words for them",
  async (kind) => {
    const tools = (await CONNECTORS[kind]()).createTools(settingsWith([kind]));
    expect(tools.map(({ name }) => name).sort()).toEqual(OPS_TOOLS[kind].toSorted());
    expect([...ON_CALL_LOOKS.keys()].filter((name) => name.startsWith(kind)).sort()).toEqual(
      OPS_TOOLS[kind].toSorted(),
    );
  },
);

test.each([
  [[], []],
  [["flink"], ["flink"]],
  [["hertzbeat"], ["monitoring"]],
  [["prometheus"], ["monitoring"]],
  [OPS_KINDS, ["flink", "monitoring"]],
])("with the servers %j, the default planner is told of %j, and has no tool of theirs", async (kinds, agents) => {
  const { offer, shown } = await offerOf("general", kinds);
  const { description } = shown.find(({ name }) => name === "planning");
  expect(description.match(/(?<=^- )(flink|monitoring)(?=:)/gm) ?? []).toEqual(agents);
  expect(offer.callable.filter(({ name }) => OPS_KINDS.some((kind) => name.startsWith(kind)))).toEqual([]);
});

test("a planner that names one is told of it without a server", () => {
  const roster = new Profiles(settingsWith([])).read();
  const planner = { ...roster.find("general"), agents: ["flink", "m*"] };
  expect(roster.offeredTo(planner).map(({ name }) => name)).toEqual(["flink"]);
});

test("an agent is not shown the tools of a server that it lacks, unless it has none at all", async () => {
  const { offer, shown } = await offerOf("monitoring", ["prometheus"]);
  expect(JSON.stringify(shown)).not.toContain("hertzbeat_");
  expect(JSON.stringify(shown)).toContain("prometheus_query");
  expect(offer.instructions).toEqual([expect.stringContaining("[hertzbeat.NAME]")]);
  expect(JSON.stringify((await offerOf("monitoring", [])).shown)).toContain("hertzbeat_monitors");
});

test("in a small window, the second kind's tools are found when they are needed", async () => {
  const { offer } = await offerOf("monitoring", OPS_KINDS);
  const names = (room: number) => offer.definitions(room, { allowed: [] }).map(({ name }) => name);
  expect(names(128_000)).toContain("prometheus_query");
  expect(names(6500)).not.toContain("prometheus_query");
  expect(JSON.stringify(offer.definitions(6500, { allowed: [] }))).toContain("prometheus_query");
});
