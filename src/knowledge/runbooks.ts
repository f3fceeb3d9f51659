// The runbooks that Tenax ships: each folder of runbooks/ is part of the collection with its name.
// They are indexed in memory when first asked for, so a home stores nothing of them and an upgrade needs no step.
import { readdirSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sha256 } from "../computer/hash.js";
import { labelOf } from "../core/knowledge.js";
import { statOf } from "../settings/stamps.js";
import { KnowledgeStore } from "../store/knowledge-store.js";
import { passagesOf, titleIn } from "./passages.js";

const SHIPPED = fileURLToPath(new URL("../../runbooks", import.meta.url));

export class Runbooks {
  private names?: string[];
  private readonly stores = new Map<string, Promise<KnowledgeStore>>();

  constructor(private readonly folder = SHIPPED) {}

  /** Only a name in full counts, and no pattern does. */
  open(patterns: string[]): Promise<{ name: string; store: KnowledgeStore }[]> {
    this.names ??= statOf(this.folder) ? readdirSync(this.folder).filter((name) => !name.includes(".")) : [];
    const named = this.names.filter((name) => patterns.includes(name));
    return Promise.all(named.map(async (name) => ({ name, store: await this.storeOf(name) })));
  }

  async close(): Promise<void> {
    for (const store of this.stores.values()) await (await store.catch(() => undefined))?.close();
  }

  private storeOf(collection: string): Promise<KnowledgeStore> {
    const store =
      this.stores.get(collection) ??
      this.index(collection).catch((error) => {
        this.stores.delete(collection);
        throw error;
      });
    this.stores.set(collection, store);
    return store;
  }

  private async index(collection: string): Promise<KnowledgeStore> {
    const store = await KnowledgeStore.open(":memory:");
    for (const file of (await readdir(join(this.folder, collection))).filter((name) => name.endsWith(".md")).sort()) {
      const text = (await readFile(join(this.folder, collection, file), "utf8")).replaceAll("\r\n", "\n");
      const name = file.replace(/\.md$/, "");
      const document = { id: `${collection}:${name}`, title: titleIn(text) ?? name, collection };
      await store.put({ ...document, hash: sha256(text), text }, labelOf(document), passagesOf(text));
    }
    return store;
  }
}
