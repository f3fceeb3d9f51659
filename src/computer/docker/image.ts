// The image of a sandbox: the user's, which is pulled, or Tenax's own, which is built.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type Docker from "dockerode";
import { messageOf } from "../../core/errors.js";
import { isLoopbackName, plainHost } from "../../core/hosts.js";
import { countOf, objectOf, textOf, tryParseJson } from "../../core/json.js";
import { formatBytes, oneLine } from "../../core/text.js";
import type { NetworkSettings } from "../../settings/network.js";
import type { Progress } from "../computer.js";
import { sha256 } from "../hash.js";
import { SharedWork } from "../shared-work.js";
import { ignoringStatus } from "./engine.js";

const CONTEXT = fileURLToPath(new URL("../../../sandbox", import.meta.url));
const LINE_EVERY_MS = 1000;

/** Named by its recipe, so that a new recipe is built anew. */
export const defaultImage = () => `tenax-sandbox:${sha256(readFileSync(join(CONTEXT, "Dockerfile"))).slice(0, 12)}`;

export async function hasImage(docker: Docker, name: string): Promise<boolean> {
  return (await docker.getImage(name).inspect().catch(ignoringStatus(404))) !== undefined;
}

export class Images {
  private readonly fetches = new Map<string, SharedWork<void>>();

  constructor(
    private readonly docker: Docker,
    private readonly proxies: NetworkSettings["proxies"],
  ) {}

  async provide(name: string, progress: Progress): Promise<void> {
    if (await hasImage(this.docker, name)) return;
    const work = this.fetches.get(name) ?? new SharedWork((news) => this.fetch(name, news));
    this.fetches.set(name, work);
    await work.join(progress);
  }

  private async fetch(name: string, { notice, onOutput }: Pick<Progress, "notice" | "onOutput">): Promise<void> {
    const isOwn = name === defaultImage();
    await notice(
      isOwn ? `Building the sandbox's image ${name}. That takes some minutes, once.` : `Pulling the image ${name}.`,
    );
    try {
      // With no tag, the engine would pull them all.
      await follow(
        await (isOwn ? this.build(name) : this.docker.pull(/[:@][^/]*$/.test(name) ? name : `${name}:latest`)),
        onOutput,
      );
    } catch (error) {
      const fix = isOwn ? `Run \`docker build -t ${name} ${CONTEXT}\`` : `Run \`docker pull ${name}\``;
      throw new Error(
        `The image ${name} could not be ${isOwn ? "built" : "pulled"}: ${oneLine(messageOf(error), 300)}. Only the user can mend that. ${fix}, or set sandbox.image or the task's image.`,
      );
    }
  }

  private build(name: string): Promise<NodeJS.ReadableStream> {
    const { http, https } = this.proxies;
    const isLocal = [http, https].some((proxy) => proxy && isLoopbackName(plainHost(new URL(proxy).hostname)));
    const buildargs = { ...(http && { http_proxy: http }), ...(https && { https_proxy: https }) };
    const options = { t: name, forcerm: true, buildargs, ...(isLocal && { networkmode: "host" }) };
    return this.docker.buildImage({ context: CONTEXT, src: ["Dockerfile"] }, options);
  }
}

/** Passes on a build's output, and a download's bytes as one sum over its layers. */
async function follow(stream: NodeJS.ReadableStream, onOutput: (text: string) => void): Promise<void> {
  const layers = new Map<string, number[]>();
  let shownAt = 0;
  for await (const line of createInterface({ input: stream })) {
    const { error, stream: printed, status, id, progressDetail } = objectOf(tryParseJson(line));
    const { current, total } = objectOf(progressDetail);
    if (error) throw new Error(textOf(error));
    if (printed) onOutput(textOf(printed));
    else if (status === "Downloading") {
      layers.set(textOf(id), [countOf(current), countOf(total)]);
      const [done, all] = [0, 1].map((at) =>
        formatBytes([...layers.values()].reduce((sum, layer) => sum + (layer[at] ?? 0), 0)),
      );
      if (Date.now() - shownAt < LINE_EVERY_MS) continue;
      shownAt = Date.now();
      onOutput(`Downloaded ${done} of ${all}\n`);
    } else if (status && status !== "Extracting") onOutput(`${[id, status].filter(Boolean).join(": ")}\n`);
  }
}
