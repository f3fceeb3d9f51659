import { type LucideIcon, Wrench } from "lucide-react";
import type { Action } from "../task/timeline";

/** A call in one line, in the page's language: what is done, and to what. */
export function useDescription({ call }: Action): { icon: LucideIcon; verb: string; subject: string } {
  return { icon: Wrench, verb: call.name, subject: call.summary };
}
