// The jobs of all clusters, and the one that a person means.
import { z } from "zod";
import { messageOf, Refusal } from "../../core/errors.js";
import { count, paragraphs } from "../../core/text.js";
import { closest, plain, wordsOf } from "../names.js";
import { type Cluster, measured } from "./cluster.js";
import { capped, duration, quoted } from "./digest.js";

const MAX_LISTED = 25;
const ENDED = ["FAILED", "CANCELED", "FINISHED"];

const overviewSchema = z.object({
  jobs: z.array(
    z.object({
      jid: z.string(),
      name: z.string(),
      state: z.string(),
      "start-time": z.number().catch(0),
      tasks: z.object({ total: measured, running: measured, finished: measured }).catch({}),
    }),
  ),
});

const jobSchema = z.object({
  name: z.string(),
  state: z.string(),
  now: z.number(),
  "job-type": z.string().catch(""),
  "start-time": z.number(),
  "end-time": z.number().catch(-1),
  vertices: z.array(z.object({ id: z.string(), name: z.string(), status: z.string() })).catch([]),
  plan: z
    .object({ nodes: z.array(z.object({ id: z.string(), inputs: z.array(z.object({ id: z.string() })).catch([]) })) })
    .catch({ nodes: [] }),
});

type Listed = z.output<typeof overviewSchema>["jobs"][number] & { cluster: Cluster };

export interface Vertex {
  id: string;
  name: string;
  status: string;
  inputs: string[];
}

export interface Job {
  cluster: Cluster;
  id: string;
  path: string;
  name: string;
  state: string;
  hasEnded: boolean;
  /** With all its tasks, which the state RUNNING does not say. Those of a batch job take turns. */
  isRunning: boolean;
  isBatch: boolean;
  /** By the JobManager's clock, as all of Flink's times are. */
  now: number;
  /** Sources first. */
  vertices: Vertex[];
  heading: string;
}

async function listAll(clusters: Cluster[]): Promise<{ jobs: Listed[]; unread: string[] }> {
  const results = await Promise.allSettled(
    clusters.map(async (cluster) =>
      (await cluster.get("/jobs/overview", overviewSchema)).jobs.map((job) => ({ ...job, cluster })),
    ),
  );
  const unread = results.flatMap((result) => (result.status === "rejected" ? messageOf(result.reason) : []));
  if (unread.length === clusters.length) throw new Error(unread.join("\n"));
  const jobs = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  return { jobs: jobs.sort((a, b) => b["start-time"] - a["start-time"]), unread };
}

const isLive = ({ state }: Listed) => !ENDED.includes(state);
const isRunOf = (a: Listed, b: Listed) => a.cluster === b.cluster && a.name === b.name;

/** Without those that have ended and were submitted again. Two that run under one name both stay. */
const latestRuns = (newestFirst: Listed[]) =>
  newestFirst.filter((job) => isLive(job) || newestFirst.find((other) => isRunOf(job, other)) === job);

function isTroubled({ state, tasks: { total, running = 0, finished = 0 } }: Listed): boolean {
  return state === "RUNNING" ? running + finished < (total ?? 0) : state !== "FINISHED" && state !== "CANCELED";
}

function describeListed(job: Listed): string {
  const { name, state, jid, cluster, tasks } = job;
  const running = state === "RUNNING" && isTroubled(job) ? `, ${tasks.running} of ${tasks.total} tasks running` : "";
  return `- ${quoted(name)} ${state}${running} (id ${jid.slice(0, 8)}, cluster ${cluster.name})`;
}

const listOf = (jobs: Listed[]) => capped(jobs, MAX_LISTED, describeListed).join("\n");
const missingOf = (unread: string[]) => unread.map((text) => `Missing: ${text}`).join("\n");

export async function describeJobs(clusters: Cluster[], name = ""): Promise<string> {
  const { jobs, unread } = await listAll(clusters);
  const named = matching(jobs, name);
  const shown = latestRuns(named.length > 0 ? named : jobs);
  const troubled = shown.filter(isTroubled);
  const lead =
    troubled.length > 0
      ? `Stands out: ${troubled.length} of ${count(shown.length, "job")} failed or not fully running.`
      : `Nothing stands out in the states of ${count(shown.length, "job")}${unread.length > 0 ? `, but ${count(unread.length, "cluster")} could not be read` : ""}.`;
  return paragraphs(
    shown.length === 0 ? "No job is listed." : lead,
    missingOf(unread),
    name !== "" && named.length === 0 && `No job is named like ${quoted(name)}. These are all:`,
    listOf([...troubled, ...shown.filter((job) => !isTroubled(job))]),
    shown.length > 0 && "RUNNING does not mean healthy. Only flink_diagnose shows that.",
  );
}

/** By the strictest reading that fits any. */
function matching(jobs: Listed[], given: string): Listed[] {
  const text = given.trim().toLowerCase();
  const words = wordsOf(text.replace(/作业|任务/g, " ")).filter((word) => !/^(the|my|our|flink|jobs?)$/.test(word));
  const hasAll =
    (some: string[]) =>
    ({ name }: Listed) =>
      some.length > 0 && some.every((word) => plain(name).includes(word.replace(/(?<=...)s$/, "")));
  return closest(
    jobs,
    ({ name }) => text === "" || name.toLowerCase() === text,
    ({ jid }) => text.length >= 8 && jid.startsWith(text),
    ({ name, cluster }) => [name, cluster.name + name].some((each) => plain(each) === plain(text)),
    ({ name }) => plain(text) !== "" && plain(name).includes(plain(text)),
    ({ jid }) => text.length >= 4 && jid.startsWith(text),
    hasAll(words),
    // People who write Chinese often give the job's own name beside their word for it.
    hasAll(words.filter((word) => !/\p{sc=Han}/u.test(word))),
  );
}

export async function findJob(clusters: Cluster[], given: string): Promise<Job> {
  const { jobs, unread } = await listAll(clusters);
  const [found, ...others] = latestRuns(matching(jobs, given));
  if (!found) {
    const known =
      jobs.length > 0
        ? `If one of these is clearly meant, use its name. Otherwise ask the user which:\n${listOf(latestRuns(jobs))}`
        : "No job is listed at all. Flink forgets ended jobs after a while, and when it restarts.";
    throw new Refusal("not_found", paragraphs(`No job is named like ${quoted(given)}. ${known}`, missingOf(unread)));
  }
  if (others.length > 0)
    throw new Refusal(
      "invalid",
      `${others.length + 1} jobs fit ${quoted(given)}. Ask the user "Which of these jobs do you mean?", and then give its id${others.some(({ cluster }) => cluster !== found.cluster) ? " and its cluster" : ""}:\n${listOf([found, ...others])}`,
    );
  const { cluster, jid: id } = found;
  const path = `/jobs/${id}`;
  const { name, state, now, vertices, plan, ...rest } = await cluster.get(path, jobSchema);
  const hasEnded = ENDED.includes(state);
  const age = hasEnded
    ? `ended ${duration(now - rest["end-time"])} ago`
    : `submitted ${duration(now - rest["start-time"])} ago`;
  const runs = jobs.filter((job) => isRunOf(job, found));
  const heading = [
    `Job ${quoted(name)} (id ${id.slice(0, 8)}, cluster ${cluster.name}) is ${state}, ${age}.`,
    ...(runs.length > 1 && runs[0] === found ? [`It is the newest of ${runs.length} with that name.`] : []),
    ...unread.map((text) => `Not searched: ${text}`),
  ].join(" ");
  const inputsOf = (vertex: string) => plan.nodes.find((node) => node.id === vertex)?.inputs.map((input) => input.id);
  const linked = vertices.map((vertex) => ({ ...vertex, inputs: inputsOf(vertex.id) ?? [] }));
  const isBatch = rest["job-type"] === "BATCH";
  const isRunning = state === "RUNNING" && (isBatch || vertices.every(({ status }) => /RUNNING|FINISHED/.test(status)));
  return { cluster, id, path, name, state, hasEnded, isRunning, isBatch, now, heading, vertices: linked };
}
