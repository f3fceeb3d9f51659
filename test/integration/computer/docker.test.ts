// What only Docker has.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { connectTo } from "../../../dist/computer/docker/engine.js";
import { openDoorway } from "../../../dist/computer/gateway/doorways.js";
import { engine, envFor, resultsIn } from "../../support/computers.js";
import { BASE_IMAGE } from "../../support/docker.js";
import { sharedTenax, testAlone } from "../../support/fixtures.js";
import { ask, bash, python, silence } from "../../support/scripted-model.js";
import { site } from "../../support/sites.js";
import { awaitFile, tempDir } from "../../support/tenax.js";
import { until } from "../../support/wait.js";

const docker = engine && (await connectTo(engine.socketPath));
const containersOf = (id) => docker.listContainers({ all: true, filters: { label: [`tenax.task=${id}`] } });
const untilGone = (id) => until("the container's end", async () => (await containersOf(id)).length === 0);

describe.runIf(engine)("Docker", () => {
  const tenax = sharedTenax({
    env: { ...envFor("docker"), TENAX_SANDBOX: "auto" },
    toml: '[sandbox]\nmemory = "300m"\ncpus = 1.5\nprocesses = 128',
  });

  test("auto takes it, and a task has one container from its first command to its end", async () => {
    const { id, of } = await tenax.submit({
      root: [ask("Ready?"), bash("true"), bash(`id -u; echo > started; ${awaitFile("go")}`), "Done."],
    });
    const question = await tenax.pending(id);
    expect(await containersOf(id)).toEqual([]);
    await tenax.client.resolve(id, question.id, { answer: "Yes." });
    await tenax.written(id, "started");
    const [found, ...others] = await containersOf(id);
    expect(others).toEqual([]);
    expect((await docker.getContainer(found.Id).inspect()).HostConfig).toMatchObject({
      Memory: 300 * 1024 ** 2,
      NanoCpus: 1.5e9,
      PidsLimit: 128,
      CapDrop: ["ALL"],
      NetworkMode: "none",
      Privileged: false,
    });
    tenax.touch(id, "go");
    await tenax.ended(id);
    expect(of("root")[3].last).toMatch(/^[1-9]\d*\n/);
    expect(await containersOf(id)).toEqual([]);
  });

  test("a container that is removed during a command leaves an unknown outcome, and the task goes on in another", async () => {
    const { id, of } = await tenax.submit({
      root: [bash("X=kept"), bash("echo so far; echo ran >> log; sleep 1000"), bash("echo $X; cat log"), "Done."],
    });
    await tenax.written(id, "log");
    await docker.getContainer((await containersOf(id))[0].Id).remove({ force: true });
    expect((await tenax.ended(id)).status).toBe("completed");
    expect(of("root")[3].results.slice(1)).toEqual([
      expect.stringMatching(/^so far\n.*container.*was stopped.*\[outcome unknown/s),
      "kept\nran\n[exit code 0]",
    ]);
  });

  test("a command that takes too much memory, or forks without end, is stopped and reported", async () => {
    const results = await resultsIn(tenax, [
      python("block = b'x' * 2**30"),
      python("import os\nwhile True:\n  try: os.fork()\n  except OSError: pass"),
      bash(":(){ :|:& };:"),
      bash("echo fine"),
    ]);
    expect(results[0]).toMatch(/more than the sandbox's 300 MiB of memory/);
    expect(results[1]).toContain("like a fork bomb");
    expect(results[2]).toContain("Stopped");
    expect(results[3]).toBe("fine\n[exit code 0]");
  });

  test("the default image has what agents need", async () => {
    const [result] = await resultsIn(tenax, [
      bash(
        "python -c 'import pandas, matplotlib' && node -v && git --version && chromium --version && fc-list :lang=zh",
      ),
    ]);
    expect(result).toMatch(/^v2\d.*git version.*Chromium.*WenQuanYi.*exit code 0/s);
  });

  test("a task that waits has no container", async () => {
    const { id } = await tenax.submit({ root: [bash("echo > ran"), ask("Wait?")] });
    await tenax.pending(id);
    expect(tenax.read(id, "ran")).toBe("\n");
    await untilGone(id);
  });

  test("the container of a task that is deleted is removed", async () => {
    const { id, of } = await tenax.submit({ root: [bash("true"), silence] });
    await until("the second request", () => of("root").length === 2);
    expect(await containersOf(id)).toHaveLength(1);
    await tenax.client.remove(id);
    await untilGone(id);
  });

  const startWith = (tenax, toml) => {
    Object.assign(tenax.env, envFor("docker"));
    writeFileSync(join(tenax.home, "tenax.toml"), toml);
    return tenax.start();
  };

  testAlone(
    "an orphan is removed at the next start, and an image without Node has the network too",
    async ({ tenax, onTestFinished }) => {
      const page = await site(() => "reached");
      onTestFinished(page.stop);
      await startWith(tenax, `[sandbox]\nimage = "${BASE_IMAGE}"\n[network]\nallow = ["${page.host}"]`);
      const get = bash(
        `command -v node; exec 3<>/dev/tcp/127.0.0.1/${page.port}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; tail -n 1 <&3`,
      );
      const { id, of } = await tenax.submit({ root: [get, silence] });
      await until("the second request", () => of("root").length === 2);
      expect(of("root")[1].last).toBe("reached\n[exit code 0]");
      await tenax.kill();
      const Labels = { ...(await containersOf(id))[0].Labels, "tenax.task": "orphan" };
      await docker.createContainer({
        name: `tenax-${Labels["tenax.home"]}-orphan`,
        Image: BASE_IMAGE,
        Cmd: ["true"],
        Labels,
      });
      await tenax.start();
      await untilGone("orphan");
      expect(await containersOf(id)).toHaveLength(1);
    },
  );

  testAlone(
    "a pull shows its progress, and an image that is missing or has no bash is named",
    async ({ tenax, onTestFinished }) => {
      const dir = tempDir();
      const registry = registryOf(dir);
      const doorway = await openDoorway({ kind: "namespace", pid: engine.pid }, dir, [], (socket) =>
        registry.emit("connection", socket),
      );
      const image = `127.0.0.1:${doorway.port}/tiny`;
      onTestFinished(async () => {
        doorway.close();
        rmSync(dir, { recursive: true });
        await docker.getImage(image).remove({ force: true });
      });
      await startWith(tenax, `[sandbox]\nimage = "${image}"`);
      registry.isEmpty = true;
      expect((await resultsIn(tenax, [bash("true")]))[0]).toMatch(/could not be pulled.*docker pull/);
      registry.isEmpty = false;
      const { id, of } = await tenax.submit({ root: [ask("Watching?"), bash("true"), "Done."] });
      let shown = "";
      for await (const { event } of tenax.client.events(id)) {
        if (event.type === "pending") await tenax.client.resolve(id, event.data.id, { answer: "Yes." });
        if (event.type === "notice" || event.data.kind === "output") shown += event.data.text;
      }
      expect(shown).toMatch(/^Pulling the image.*Downloaded .* of .*Pull complete/s);
      expect(of("root")[2].last).toBe(`The image ${image} has no bash, which commands need.`);
    },
  );
});

/** A registry with one image, which has one file. */
function registryOf(dir) {
  mkdirSync(join(dir, "root"));
  writeFileSync(join(dir, "root", "file"), dir);
  execFileSync("tar", ["-cf", "layer.tar", "-C", "root", "."], { cwd: dir });
  const tar = readFileSync(join(dir, "layer.tar"));
  const digest = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  const blobs = [
    JSON.stringify({ architecture, os: "linux", config: {}, rootfs: { type: "layers", diff_ids: [digest(tar)] } }),
    gzipSync(tar),
  ];
  const [config, layer] = ["container.image.v1+json", "image.rootfs.diff.tar.gzip"].map((type, at) => ({
    mediaType: `application/vnd.docker.${type}`,
    size: blobs[at].length,
    digest: digest(blobs[at]),
  }));
  const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [layer] });
  const server = createServer(({ url }, response) => {
    const body = url.includes("/manifests/") ? manifest : (blobs.find((blob) => url.endsWith(digest(blob))) ?? "{}");
    const headers = {
      "content-type": mediaType,
      "content-length": body.length,
      "docker-content-digest": digest(body),
      connection: "close",
    };
    response.writeHead(server.isEmpty && body === manifest ? 404 : 200, headers).end(body);
  });
  return server;
}
