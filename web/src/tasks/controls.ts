import { hasEnded, type Task } from "@tenax/core/task";
import { CircleStop, Pause, Play } from "lucide-react";
import { api } from "../base/api";
import { useCommand, useRights } from "../base/queries";
import { useWords } from "../base/words";
import { words } from "./words";

const ICONS = { pause: Pause, resume: Play, cancel: CircleStop };
type Verb = keyof typeof ICONS;

function verbsFor({ status, isPaused }: Task): Verb[] {
  if (status === "completed") return [];
  if (status === "blocked") return ["resume", "cancel"];
  if (hasEnded(status)) return ["resume"];
  return [isPaused ? "resume" : "pause", "cancel"];
}

/** What can be done to the task as it stands. `resume` undoes a cancel, so none of these asks first. */
export function useControls(task: Task) {
  const t = useWords(words);
  const command = useCommand((verb: Verb) => api[verb](task.id), { refreshes: ["tasks"] });
  return (useRights().change ? verbsFor(task) : []).map((verb) => ({
    verb,
    icon: ICONS[verb],
    label: t[verb],
    isPending: command.isPending && command.variables === verb,
    run: () => command.mutate(verb),
  }));
}
