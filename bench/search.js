// Search time in 10,000 and 100,000 passages of synthetic text and vectors, without the time of an embedding model.
import { statSync } from "node:fs";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { search } from "../dist/knowledge/search.js";
import { Vectors } from "../dist/knowledge/vectors.js";
import { KnowledgeStore } from "../dist/store/knowledge-store.js";
import { median } from "./measure.js";
import { cpuSecondsOf } from "./measure-cpu.js";
import { syntheticText, syntheticVectors } from "./synthetic.js";

const SIZES = [10_000, 100_000];
const [PASSAGES_A_DOCUMENT, WORDS_A_PASSAGE, DIMENSIONS, QUERIES] = [100, 80, 384, 40];
const { signal } = new AbortController();

export async function searchTime({ home }) {
  const path = join(home, "knowledge.db");
  const store = await KnowledgeStore.open(path);
  const [text, vector] = [syntheticText(), syntheticVectors(DIMENSIONS)];
  const known = new Map();
  const vectorOf = (words) => known.get(words) ?? known.set(words, vector()).get(words);
  const embedder = { identity: "synthetic", embed: async (_kind, texts) => texts.map(vectorOf) };
  const vectors = new Vectors(store.vectors, embedder, (same) => same);
  await vectors.embedNext();
  const space = await store.vectors.space(embedder.identity);

  async function addDocument(id) {
    const passages = Array.from({ length: PASSAGES_A_DOCUMENT }, () => ({
      headings: text(3),
      text: text(WORDS_A_PASSAGE),
    }));
    const whole = passages.map((passage) => passage.text).join("\n\n");
    await store.put({ id, title: id, collection: "default", hash: id, text: whole }, id, passages);
    const pending = await store.vectors.pending(space, PASSAGES_A_DOCUMENT);
    await store.vectors.add(
      space,
      pending.map((passage) => ({ id: passage.id, vector: vector() })),
    );
  }

  async function millisecondsOf(words, options) {
    const times = [];
    for (let round = 0; round < QUERIES; round++)
      times.push(await cpuSecondsOf(() => search(store, vectors, { queries: [text(words)], signal, ...options })));
    return { median: median(times) * 1000, slowest: Math.max(...times) * 1000 };
  }

  const delay = monitorEventLoopDelay();
  delay.enable();
  const figures = [];
  let documents = 0;
  for (const size of SIZES) {
    const before = documents;
    const build = await cpuSecondsOf(async () => {
      while (documents * PASSAGES_A_DOCUMENT < size) await addDocument(`document-${documents++}`);
    });
    const both = await millisecondsOf(6);
    const at = (what, value, unit) => ({ name: `${size.toLocaleString("en")} passages: ${what}`, value, unit });
    figures.push(
      at("to store 1,000", (build * 1000) / ((documents - before) * PASSAGES_A_DOCUMENT), "s"),
      at("the database", statSync(path).size / 1024 ** 2, "MiB"),
      at("full text", (await millisecondsOf(6, { by: "text" })).median, "ms"),
      at("vectors", (await millisecondsOf(6, { by: "vectors" })).median, "ms"),
      at("both", both.median, "ms"),
      at(`both, the slowest of ${QUERIES}`, both.slowest, "ms"),
      at("both, within a collection", (await millisecondsOf(6, { collections: ["default"] })).median, "ms"),
      at("both, for a request of 500 words", (await millisecondsOf(500)).median, "ms"),
    );
  }
  delay.disable();
  await store.close();
  return [...figures, { name: "The event loop's longest wait", value: delay.max / 1e6, unit: "ms", atMost: 1000 }];
}
