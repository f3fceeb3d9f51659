// A real S3 server, SeaweedFS, on the loopback. It comes from conda-forge, and is kept in the tests' cache.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand, DeleteObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { freePort } from "../../dist/computer/ports.js";
import { findConda, INSTALL_MS, installFromCondaForge } from "../../dist/computer/programs.js";
import { lockWithin } from "../../dist/store/sqlite.js";
import { TEST_CACHE, works } from "./programs.js";
import { until } from "./wait.js";

const VERSION = "4.18";
const PREFIX = join(TEST_CACHE, `seaweedfs-${VERSION}`);
const PROGRAM = join(PREFIX, "bin/weed");
const KEY = { accessKeyId: "test-key", secretAccessKey: "secret-of-the-test-store" };
const PORT_FLAGS = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

export const hasObjectStore = () => existsSync(PROGRAM) || works(findConda() ?? "micromamba", "--version");

async function install() {
  const unlock = await lockWithin(`${PREFIX}.lock`, INSTALL_MS);
  try {
    if (!existsSync(PROGRAM)) await installFromCondaForge(findConda(), PREFIX, `seaweedfs=${VERSION}`);
  } finally {
    unlock?.();
  }
}

/** Give `env` to `Cluster.start`. After `kill()`, `start()` brings it back on the same port and data. */
export class ObjectStore {
  #folder = mkdtempSync(join(tmpdir(), "tenax-s3-"));
  #ports = new Set();
  #child;
  #closed;

  static async start() {
    await install();
    const store = new ObjectStore();
    while (store.#ports.size < PORT_FLAGS.length) store.#ports.add(await freePort(0));
    return store.start();
  }

  get port() {
    return [...this.#ports][PORT_FLAGS.indexOf("s3.port")];
  }

  get env() {
    return {
      TENAX_S3_URL: `http://127.0.0.1:${this.port}/tenax`,
      TENAX_S3_ACCESS_KEY_ID: KEY.accessKeyId,
      TENAX_S3_SECRET_ACCESS_KEY: KEY.secretAccessKey,
    };
  }

  async start() {
    const cwd = this.#folder;
    const credentials = [{ accessKey: KEY.accessKeyId, secretKey: KEY.secretAccessKey }];
    writeFileSync(
      join(cwd, "s3.json"),
      JSON.stringify({ identities: [{ name: "test", credentials, actions: ["Admin"] }] }),
    );
    const flags = [
      ...["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", `-dir=${cwd}`, "-master.peers=none"],
      ...[
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-s3.localSocket=s3.sock",
        "-filer.localSocket=filer.sock",
      ],
      ...["-master.volumeSizeLimitMB=256", "-volume.max=100", "-volume.minFreeSpace=0"],
      ...[...this.#ports].map((port, index) => `-${PORT_FLAGS[index]}=${port}`),
    ];
    this.#child = spawn(PROGRAM, ["server", ...flags], { cwd, env: { HOME: cwd, TMPDIR: cwd }, stdio: "ignore" });
    this.#closed = once(this.#child, "close");
    await until("the S3 server", () => {
      if (this.#child.exitCode !== null) throw new Error(`weed exited with ${this.#child.exitCode}.`);
      return this.#takesWrites().catch(() => false);
    });
    return this;
  }

  async kill() {
    this.#child.kill("SIGKILL");
    await this.#closed;
  }

  async stop() {
    await this.kill();
    rmSync(this.#folder, { recursive: true });
  }

  async #takesWrites() {
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    const endpoint = `http://127.0.0.1:${this.port}`;
    const client = new S3Client({ endpoint, region: "us-east-1", credentials: KEY, forcePathStyle: true });
    const place = { Bucket: "tenax", Key: "ready" };
    try {
      await client.send(new CreateBucketCommand(place)).catch((error) => {
        if (!error.name.startsWith("BucketAlready")) throw error;
      });
      await client.send(new PutObjectCommand({ ...place, Body: "yes" }));
      return await client.send(new DeleteObjectCommand(place));
    } finally {
      client.destroy();
    }
  }
}
