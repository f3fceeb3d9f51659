// The JobManager and the TaskManagers.
import { z } from "zod";
import { inBatches } from "../batches.js";
import type { Job } from "./jobs.js";

export interface Process {
  name: string;
  path: string;
}

export const JOB_MANAGER: Process = { name: "JobManager", path: "/jobmanager" };

const workersSchema = z.object({ taskmanagers: z.array(z.object({ id: z.string() })) });
const placesSchema = z.object({ subtasks: z.array(z.object({ "taskmanager-id": z.string().catch("") })) });

/** The TaskManagers that a job runs or ran on. If none of those is left, all. */
export async function workersOf({ cluster, path, vertices }: Job): Promise<Process[]> {
  const all = (await cluster.get("/taskmanagers", workersSchema)).taskmanagers.map(({ id }) => id);
  const places = await inBatches(vertices, ({ id }) => cluster.get(`${path}/vertices/${id}`, placesSchema));
  const used = new Set(places.flatMap(({ subtasks }) => subtasks.map((subtask) => subtask["taskmanager-id"])));
  return (all.some((id) => used.has(id)) ? all.filter((id) => used.has(id)) : all).map((id) => ({
    name: `TaskManager ${id}`,
    path: `/taskmanagers/${encodeURIComponent(id)}`,
  }));
}
