// Objects on S3, or on a server that speaks its protocol. The SDK is slow to load, so import this only when it is used.
import { Readable } from "node:stream";
import { DeleteObjectsCommand, GetObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { codeOf, messageOf, Unavailable } from "../core/errors.js";
import type { S3Settings } from "../core/s3.js";
import type { Objects } from "./objects.js";

/** S3 takes 10,000 parts, so an object may have 160 GB. */
const PART_BYTES = 16 * 1024 ** 2;
const KEYS_A_DELETE = 1000;

const CHECK_KEY = "Check the access key and its secret.";
const ADVICE: Record<string, string> = {
  NoSuchBucket: "Create the bucket, or correct TENAX_S3_URL.",
  InvalidAccessKeyId: CHECK_KEY,
  SignatureDoesNotMatch: CHECK_KEY,
  CredentialsProviderError: "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give this machine a role.",
  AccessDenied: "The key must be allowed to list, read, write and delete there.",
  PermanentRedirect: "Set AWS_REGION to the bucket's region.",
  AuthorizationHeaderMalformed: "Set AWS_REGION to the bucket's region.",
};

/** The store answered, and will answer the same until a person has changed something. */
export class StoreRefusal extends Unavailable {}

export class S3Objects implements Objects {
  private readonly client: S3Client;

  constructor(private readonly settings: S3Settings) {
    const { endpoint, region, credentials } = settings;
    // Each start would warn that later versions of the SDK need a later Node.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
    this.client = new S3Client({
      ...{ endpoint, region, credentials, forcePathStyle: endpoint !== undefined },
      maxAttempts: 2,
      requestHandler: { connectionTimeout: 5000, socketTimeout: 30_000 },
      // Many other servers do not know AWS's newer checksums. Packs have hashes of their own.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
    });
  }

  async put(key: string, bytes: Readable | Uint8Array): Promise<void> {
    const source = bytes instanceof Readable ? bytes.on("error", () => {}) : undefined;
    const params = { ...this.placeOf(key), Body: bytes };
    await new Upload({ client: this.client, params, partSize: PART_BYTES, queueSize: 2 }).done().catch((error) => {
      if (error === source?.errored) throw error;
      source?.destroy();
      this.fail(error);
    });
  }

  async get(key: string): Promise<Readable | undefined> {
    const found = await this.client
      .send(new GetObjectCommand(this.placeOf(key)))
      .catch((error) => (error.name === "NoSuchKey" ? undefined : this.fail(error)));
    return found && Readable.from(this.reading(found.Body as Readable), { objectMode: false });
  }

  async list(prefix: string): Promise<string[]> {
    const { Bucket, Key: Prefix } = this.placeOf(prefix);
    const keys: string[] = [];
    try {
      for await (const { Contents = [] } of paginateListObjectsV2({ client: this.client }, { Bucket, Prefix }))
        for (const { Key = "" } of Contents) keys.push(Key.slice(this.settings.prefix.length));
    } catch (error) {
      this.fail(error);
    }
    // Some servers list folder by folder.
    return keys.sort();
  }

  async removeAll(prefix: string): Promise<void> {
    const all = (await this.list(prefix)).map((key) => ({ Key: this.placeOf(key).Key }));
    for (let at = 0; at < all.length; at += KEYS_A_DELETE) {
      const Delete = { Objects: all.slice(at, at + KEYS_A_DELETE), Quiet: true };
      const command = new DeleteObjectsCommand({ Bucket: this.settings.bucket, Delete });
      const [fault] = (await this.client.send(command).catch((error) => this.fail(error))).Errors ?? [];
      if (fault) this.fail(Object.assign(new Error(fault.Message), { name: fault.Code }));
    }
  }

  private placeOf(key: string) {
    return { Bucket: this.settings.bucket, Key: this.settings.prefix + key };
  }

  private async *reading(body: Readable): AsyncGenerator<Buffer> {
    try {
      yield* body;
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): never {
    const name = error instanceof Error ? error.name : "";
    const store = `The object store ${this.settings.url}`;
    if (ADVICE[name]) throw new StoreRefusal(`${store} refuses (${name}). ${ADVICE[name]}`);
    throw new Unavailable(`${store} cannot be used (${codeOf(error) ?? messageOf(error)}).`);
  }
}
