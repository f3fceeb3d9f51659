// How often the right document is among the first five results, and how often a briefing is right.
// Vectors need TENAX_BENCH_EMBEDDINGS: the path of a GGUF embedding model, with llama-server on the PATH.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { withKnowledge } from "./knowledge-home.js";

const read = (name) => parse(readFileSync(new URL(`retrieval/${name}.yaml`, import.meta.url), "utf8"));
const { signal } = new AbortController();

const QUERIES = Object.entries(read("queries")).flatMap(([language, kinds]) =>
  Object.entries(kinds).flatMap(([kind, list]) =>
    (Array.isArray(list) ? list.map((q) => [q]) : Object.entries(list)).map(([q, answer], index) => ({
      ...{ q, answer, language, kind },
      isHeldOut: index % 2 === 1,
    })),
  ),
);
const ANSWERED = QUERIES.filter(({ answer }) => answer);
const UNANSWERED = QUERIES.filter(({ answer }) => !answer);

const share = (name, queries, holds) => ({
  name: `${name} (${queries.length})`,
  value: (100 * queries.filter(holds).length) / queries.length,
  unit: "%",
});
const heldOut = (queries) => queries.filter(({ isHeldOut }) => isHeldOut);

export async function retrieval({ home }) {
  const file = process.env.TENAX_BENCH_EMBEDDINGS;
  const figures = await withKnowledge(home, "", async (knowledge) => {
    // A document's name in the labels is kept as its collection, which is not searched.
    for (const [collection, text] of Object.entries(read("documents")))
      await knowledge.add({ title: /^# (.*)/.exec(text)[1], text, collection });
    return [...(await recall(knowledge, "Full text", "text")), ...(await briefings(knowledge, "Full text"))];
  });
  if (!file) console.log("Set TENAX_BENCH_EMBEDDINGS to a GGUF file to measure retrieval with vectors too.");
  if (!file) return figures;
  return withKnowledge(home, `[knowledge.embeddings]\nfile = ${JSON.stringify(file)}`, async (knowledge) => {
    const { problem } = await knowledge.embedFor(Infinity);
    if (problem) throw new Error(problem);
    return [
      ...figures,
      ...(await recall(knowledge, "Vectors", "vectors")),
      ...(await recall(knowledge, "Both")),
      ...(await briefings(knowledge, "Both")),
    ];
  });
}

async function recall(knowledge, way, by) {
  const ranks = new Map();
  for (const query of ANSWERED) {
    const { results, notices } = await knowledge.search({ q: query.q, limit: 5, by }, signal);
    if (notices.length > 0) throw new Error(notices[0]);
    ranks.set(
      query,
      results.findIndex(({ collection }) => collection === query.answer),
    );
  }
  const groups = new Map([
    ["all", ANSWERED],
    ["held out", heldOut(ANSWERED)],
  ]);
  for (const query of ANSWERED) {
    const name = `${query.language}, ${query.kind}`;
    groups.set(name, [...(groups.get(name) ?? []), query]);
  }
  return [
    ...[...groups].map(([name, queries]) =>
      share(`${way}: recall at 5, ${name}`, queries, (each) => ranks.get(each) >= 0),
    ),
    share(`${way}: recall at 1, all`, ANSWERED, (each) => ranks.get(each) === 0),
  ];
}

async function briefings(knowledge, way) {
  const names = new Map((await knowledge.list("", 1000)).map(({ id, collection }) => [id, collection]));
  const shown = new Map();
  for (const query of QUERIES) {
    const { used } = await knowledge.briefing({ prompt: query.q, maxTokens: 2000 }, { collections: ["*"], signal });
    shown.set(
      query,
      used.map(({ id }) => names.get(id)),
    );
  }
  const isRight = (query) => shown.get(query).includes(query.answer);
  const hasAny = (query) => shown.get(query).length > 0;
  return [
    share(`${way}: briefed with the answer`, ANSWERED, isRight),
    share(`${way}: briefed with the answer, held out`, heldOut(ANSWERED), isRight),
    share(`${way}: briefed with others only`, ANSWERED, (query) => hasAny(query) && !isRight(query)),
    share(`${way}: briefed with no answer to give`, UNANSWERED, hasAny),
    share(`${way}: briefed with no answer to give, held out`, heldOut(UNANSWERED), hasAny),
  ];
}
