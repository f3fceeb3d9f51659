// One job, looked at as a whole or in one part.
import { checkpointsDigest } from "./checkpoints.js";
import { type Digest, duration, orMissing, render } from "./digest.js";
import { exceptionsDigest } from "./exceptions.js";
import { type Flow, measure } from "./flow.js";
import type { Job } from "./jobs.js";
import { bottleneckOf, loadDigest } from "./load.js";
import { memoryDigest } from "./memory.js";
import { progressDigest } from "./progress.js";
import { threadsDigest } from "./threads.js";

export const PARTS = ["exceptions", "load", "progress", "checkpoints", "memory", "threads"] as const;
type Part = (typeof PARTS)[number];

const KEPT_MS = 120_000;
const CANCELLED =
  "rates, load and watermarks. The job was cancelled, so it processes nothing until it is submitted again.";

/** The last measurements by cluster and job, so that a closer look does not wait for two samples again. */
export type Measurements = Map<string, { at: number; flow: Flow }>;

export class Examination {
  private measuring?: Promise<Flow | undefined>;
  private heading: string;

  constructor(
    private readonly job: Job,
    private readonly kept: Measurements,
  ) {
    this.heading = job.heading;
  }

  private get key(): string {
    return `${this.job.cluster.name}/${this.job.id}`;
  }

  /** It always measures anew, since it may be asked whether a fix has worked. */
  async diagnose(): Promise<string> {
    const { job } = this;
    this.kept.delete(this.key);
    const read = (part: string, digest: Promise<Digest>) => orMissing(part, job.cluster.signal, digest);
    const flowing = async (): Promise<Digest[]> => {
      const flow = await this.flow();
      if (!flow) return job.state === "CANCELED" ? [{ missing: [CANCELLED] }] : [];
      const bottleneck = bottleneckOf(flow);
      return [
        loadDigest(flow, "summary"),
        progressDigest(flow),
        await read("memory", memoryDigest(job)),
        bottleneck ? await read("threads", threadsDigest(job, [bottleneck])) : {},
      ];
    };
    const digests = await Promise.all([
      read("exceptions", exceptionsDigest(job)),
      read("checkpoints", this.checkpoints()),
      flowing().catch((error) => read("rates, load and watermarks", Promise.reject(error))),
    ]);
    return render(this.heading, digests.flat(), "summary");
  }

  async inspect(part: Part): Promise<string> {
    const digest = await this.digestOf(part);
    // Only the load can tell whether what a thread does is a fault.
    if (part === "threads" && !digest.missing?.length)
      return [...(digest.summary ?? []), ...(digest.details ?? []), this.heading].join("\n");
    return render(`Only this was looked at: ${part}. ${this.heading}`, [digest], "details");
  }

  private async digestOf(part: Part): Promise<Digest> {
    const { job } = this;
    if (part === "exceptions") return exceptionsDigest(job);
    if (part === "checkpoints") return this.checkpoints();
    if (part === "threads") return threadsDigest(job);
    if (part === "memory") return job.cluster.refreshMetrics().then(() => memoryDigest(job));
    const flow = await this.flow();
    if (!flow)
      return { missing: ["rates, load and watermarks, which only a running job has. Look at its exceptions."] };
    return part === "load" ? loadDigest(flow, "details") : progressDigest(flow);
  }

  private checkpoints(): Promise<Digest> {
    return checkpointsDigest(this.job, () => this.flow().catch(() => undefined));
  }

  private flow(): Promise<Flow | undefined> {
    this.measuring ??= this.recallOrMeasure();
    return this.measuring;
  }

  private async recallOrMeasure(): Promise<Flow | undefined> {
    const { job, kept, key } = this;
    if (!job.isRunning) return undefined;
    if (job.isBatch) throw new Error("They are judged only for streaming jobs, and this is a batch job.");
    const { clock } = job.cluster;
    for (const [other, { at }] of kept) if (clock.now() - at > KEPT_MS) kept.delete(other);
    const earlier = kept.get(key);
    if (earlier) {
      this.heading += ` Its rates were measured ${duration(clock.now() - earlier.at)} ago.`;
      return earlier.flow;
    }
    const flow = await measure(job);
    kept.set(key, { at: clock.now(), flow });
    return flow;
  }
}
