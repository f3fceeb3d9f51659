// Why vectors are scanned by their signs: that, against libsql's graph index, on the same vectors.
import { statSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { median } from "./measure.js";
import { cpuSecondsOf } from "./measure-cpu.js";
import { syntheticVectors } from "./synthetic.js";

const [PASSAGES, DIMENSIONS, QUERIES, TOP] = [3000, 384, 30, 10];

const graph = (neighbours) => ({
  tables: `create index near on vectors (libsql_vector_idx(vector, 'compress_neighbors=${neighbours}', 'max_neighbors=32'))`,
  search: `select id from vector_top_k('near', ?1, ${TOP})`,
});
const WAYS = {
  "signs, then exact": {
    tables: `create table signs (id integer primary key, bits blob);
      create trigger sign after insert on vectors begin insert into signs values (new.id, vector1bit(new.vector)); end`,
    search: `select id from (select id from signs order by vector_distance_cos(bits, vector1bit(?1)) limit 400)
      cross join vectors using (id) order by vector_distance_cos(vector, ?1) limit ${TOP}`,
  },
  "graph, 1-bit neighbours": graph("float1bit"),
  "graph, 8-bit neighbours": graph("float8"),
};

export async function vectorIndex({ home }) {
  const next = syntheticVectors(DIMENSIONS);
  const some = (length) => Array.from({ length }, () => Buffer.from(next().buffer));
  const [vectors, queries] = [some(PASSAGES), some(QUERIES)];
  const figures = [];
  for (const [way, { tables, search }] of Object.entries(WAYS)) {
    const path = join(home, `${figures.length}.db`);
    const db = new Database(path);
    db.exec(`create table vectors (id integer primary key, vector F32_BLOB(${DIMENSIONS})); ${tables}`);
    const insert = db.prepare("insert into vectors (vector) values (?)");
    const build = await cpuSecondsOf(db.transaction(() => vectors.map((vector) => insert.run([vector]))));
    const ids = (sql, query) => db.prepare(sql).raw().all([query]).flat();
    const times = [];
    let found = 0;
    for (const query of queries) {
      const exact = ids(`select id from vectors order by vector_distance_cos(vector, ?1) limit ${TOP}`, query);
      times.push(await cpuSecondsOf(() => (found += ids(search, query).filter((id) => exact.includes(id)).length)));
    }
    db.close();
    figures.push(
      { name: `${way}: to build`, value: build, unit: "s" },
      { name: `${way}: size`, value: statSync(path).size / 1024 ** 2, unit: "MiB" },
      { name: `${way}: of the exact first ${TOP}`, value: (100 * found) / (QUERIES * TOP), unit: "%" },
      { name: `${way}: a search`, value: median(times) * 1000, unit: "ms" },
    );
  }
  return figures;
}
