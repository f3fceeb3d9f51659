// One suite for both kinds of Objects, on a real PostgreSQL and a real S3 server.
import { randomBytes } from "node:crypto";
import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sha256 } from "../../../src/computer/hash.js";
import { Unavailable } from "../../../src/core/errors.js";
import { loadSettings } from "../../../src/settings/settings.js";
import type { Objects } from "../../../src/store/objects.js";
import { closeHome, type OpenHome, openHome } from "../../../src/tasks/open-home.js";
import { hasPostgres, startPostgres } from "../../support/databases.js";
import { hasObjectStore, ObjectStore } from "../../support/object-store.js";
import { tempDir } from "../../support/tenax.js";

const MIB = 1024 ** 2;

describe.runIf(hasPostgres() && hasObjectStore())("objects", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  let s3: ObjectStore;
  const homes: OpenHome[] = [];

  async function open(TENAX_DATABASE_URL: string, env: Record<string, string> = {}) {
    const settings = loadSettings({ TENAX_HOME: tempDir(), TENAX_LOG: "silent", TENAX_DATABASE_URL, ...env });
    const home = await openHome(settings, "stderr");
    homes.push(home);
    return home.objects as Objects;
  }

  beforeAll(async () => {
    [postgres, s3] = await Promise.all([startPostgres(), ObjectStore.start()]);
  });
  afterAll(async () => {
    await Promise.all(homes.map(closeHome));
    await Promise.all([postgres.stop(), s3.stop()]);
  });

  describe.each(["the database", "S3"])("in %s", (kind) => {
    let objects: Objects;
    const read = async (key: string) => buffer((await objects.get(key)) as Readable);
    beforeAll(async () => {
      const env = kind === "S3" ? { ...s3.env, TENAX_S3_URL: `${s3.env.TENAX_S3_URL}/a/folder` } : {};
      objects = await open(await postgres.newDatabase(), env);
    });

    test.each([0, 1, MIB, MIB + 1, 17 * MIB])("%i bytes come back as they went", async (size) => {
      const bytes = randomBytes(size);
      const pieces = Array.from({ length: size / 70_001 + 1 }, (_, at) =>
        bytes.subarray(at * 70_001, (at + 1) * 70_001),
      );
      await objects.put(`sizes/${size}/whole`, bytes);
      await objects.put(`sizes/${size}/streamed`, Readable.from(pieces));
      for (const how of ["whole", "streamed"]) expect(sha256(await read(`sizes/${size}/${how}`))).toBe(sha256(bytes));
    });

    test("of several writers of one key, one wins whole", async () => {
      const versions = [3 * MIB, 10, 2 * MIB].map((size) => randomBytes(size));
      await Promise.all(versions.map((bytes) => objects.put("raced", bytes)));
      expect(versions.map((bytes) => sha256(bytes))).toContain(sha256(await read("raced")));
      await objects.put("raced", Buffer.from("short"));
      expect(String(await read("raced"))).toBe("short");
    });

    test("a source that breaks leaves what was there, and its own error", async () => {
      await objects.put("kept", Buffer.from("old"));
      async function* breaking() {
        yield randomBytes(17 * MIB);
        throw new Error("the source broke");
      }
      await expect(objects.put("kept", Readable.from(breaking()))).rejects.toThrow(/^the source broke$/);
      await expect(objects.put("kept", createReadStream("/no/such/file"))).rejects.toMatchObject({ code: "ENOENT" });
      expect(String(await read("kept"))).toBe("old");
    });

    test("a prefix is plain text, and keys are listed in order", async () => {
      const keys = ["p/B", "p/a b+%&<.txt", "p/a/z", "p/é中", "p_/x", "pq"];
      for (const key of keys.toReversed()) await objects.put(key, Buffer.from(key));
      expect(await objects.list("p")).toEqual(keys);
      expect(await objects.list("p_")).toEqual(["p_/x"]);
      await objects.removeAll("p/");
      await objects.removeAll("nothing/");
      expect([await objects.list("p"), await objects.get("p/B")]).toEqual([["p_/x", "pq"], undefined]);
    });

    test("more keys than one page are listed and removed", async () => {
      const keys = Array.from({ length: 1010 }, (_, index) => `many/${1000 + index}`);
      for (let at = 0; at < keys.length; at += 10)
        await Promise.all(keys.slice(at, at + 10).map((key) => objects.put(key, new Uint8Array())));
      expect(await objects.list("many/")).toEqual(keys);
      await objects.removeAll("many/");
      expect(await objects.list("many/")).toEqual([]);
    });
  });

  test("a wrong key, bucket or kind of store stops the start, and says what to change", async () => {
    const [onS3, inDatabase] = [await postgres.newDatabase(), await postgres.newDatabase()];
    await Promise.all([open(onS3, s3.env), open(inDatabase)]);
    const url = s3.env.TENAX_S3_URL;
    for (const [database, env, words] of [
      [onS3, { ...s3.env, TENAX_S3_ACCESS_KEY_ID: "other" }, "(InvalidAccessKeyId). Check the access key"],
      [onS3, { ...s3.env, TENAX_S3_SECRET_ACCESS_KEY: "other" }, "(SignatureDoesNotMatch). Check the access key"],
      [onS3, { ...s3.env, TENAX_S3_URL: `${url}-typo` }, "(NoSuchBucket). Create the bucket"],
      [onS3, { ...s3.env, TENAX_S3_URL: `${url}/elsewhere` }, "lacks this cluster's files"],
      [onS3, { TENAX_S3_URL: url }, "needs a key"],
      [onS3, { ...s3.env, TENAX_S3_URL: url.replace("//", "//key:secret@") }, "with no key in it"],
      [onS3, {}, "keeps its files on S3"],
      [inDatabase, s3.env, "keeps its files in its database"],
    ] as const)
      await expect(open(database, env)).rejects.toMatchObject({
        name: "SetupError",
        message: expect.stringContaining(words),
      });
  });

  test("a machine starts while S3 is down, and has the files once it is back", async () => {
    const database = await postgres.newDatabase();
    await (await open(database, s3.env)).put("before", Buffer.from("kept"));
    await s3.kill();
    const objects = await open(database, s3.env);
    for (const use of [() => objects.get("before"), () => objects.put("x", Buffer.from("x")), () => objects.list("")])
      await expect(use()).rejects.toThrow(Unavailable);
    await s3.start();
    expect(String(await buffer((await objects.get("before")) as Readable))).toBe("kept");
  });
});
