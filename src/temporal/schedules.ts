// A schedule's clock, which is a Temporal Schedule.
import { ScheduleAlreadyRunning, ScheduleNotFoundError, type ScheduleSpec } from "@temporalio/client";
import { FIRING_WORKFLOW } from "../core/schedule.js";
import { escapeMarkdown, oneLine } from "../core/text.js";
import { inTime, type Temporal } from "./connect.js";

export interface Clock {
  spec: ScheduleSpec;
  paused: boolean;
  prompt: string;
}

export class ScheduleClocks {
  constructor(
    private readonly temporal: Temporal,
    private readonly taskQueue: string,
  ) {}

  /** Makes it, or brings it up to date. */
  set(id: string, { spec, paused, prompt }: Clock): Promise<void> {
    const scheduleId = this.nameOf(id);
    const wanted = {
      spec,
      action: {
        type: "startWorkflow",
        workflowType: FIRING_WORKFLOW,
        workflowId: scheduleId,
        taskQueue: this.taskQueue,
        args: [id] as string[],
        workflowTaskTimeout: "3s",
        staticSummary: escapeMarkdown(oneLine(prompt, 90)),
      },
      // Of the times that passed while the machine slept, the first fires and the others are skipped.
      policies: { overlap: "SKIP", catchupWindow: "365 days" },
      state: { paused },
    } as const;
    return inTime(this.temporal, async ({ schedule }) => {
      await schedule.create({ scheduleId, ...wanted }).catch((error) => {
        if (!(error instanceof ScheduleAlreadyRunning)) throw error;
        return schedule.getHandle(scheduleId).update(() => wanted);
      });
    });
  }

  /** Does nothing while a firing is open. */
  fireNow(id: string): Promise<void> {
    return inTime(this.temporal, ({ schedule }) => schedule.getHandle(this.nameOf(id)).trigger("SKIP"));
  }

  async remove(id: string): Promise<void> {
    await inTime(this.temporal, ({ schedule }) => schedule.getHandle(this.nameOf(id)).delete()).catch((error) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    });
  }

  /** This home's own. Temporal's list may be a few seconds behind. */
  ids(): Promise<string[]> {
    const prefix = this.nameOf("");
    return inTime(this.temporal, async ({ schedule }) => {
      const ids: string[] = [];
      for await (const { scheduleId } of schedule.list())
        if (scheduleId.startsWith(prefix)) ids.push(scheduleId.slice(prefix.length));
      return ids;
    });
  }

  /** The queue is named after the journal, which keeps apart the homes that share a namespace. */
  private nameOf(id: string): string {
    return `${this.taskQueue}-${id}`;
  }
}
