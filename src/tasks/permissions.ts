// What a caller may ask of a task, whichever front end they came by.
import { parseSource } from "../computer/repository/source.js";
import { type Caller, checkIsAdmin, checkMayApprove, checkMayChange, isYes } from "../core/callers.js";
import type { NewTask, Resolution } from "../core/task.js";

export function checkMayRequest(caller: Caller, { repo }: Pick<NewTask, "repo">): void {
  checkMayChange(caller);
  if (caller.role === "admin" || repo === undefined) return;
  const source = parseSource(repo);
  if ("folder" in source || source.protocol === "file") checkIsAdmin(caller, "give a folder on the server as a repo");
}

/** What a task or a schedule keeps of who asked for it. */
export interface Requester {
  owner?: string;
  hasUnapprovedCommands?: boolean;
}

export function requesterOf({ user, mayApprove }: Caller, { check, setup }: NewTask): Requester {
  return { owner: user, ...(!mayApprove && (check ?? setup) !== undefined && { hasUnapprovedCommands: true }) };
}

export function checkMayResolve(caller: Caller, resolution: Resolution): void {
  if (isYes(resolution)) checkMayApprove(caller);
}
