// What a caller may ask of a task, whichever front end they came by.
import { parseSource } from "../computer/repository/source.js";
import { DEFAULT_AGENT } from "../core/agents.js";
import { BUDGET_KINDS, type Budget, DEFAULT_BUDGET, formatAmount } from "../core/budget.js";
import {
  type Caller,
  checkIsAdmin,
  checkMayApprove,
  checkMayChange,
  checkMayDelegate,
  isYes,
} from "../core/callers.js";
import type { NewTask, Resolution } from "../core/task.js";
import { TokenStore } from "../store/tokens.js";
import type { OpenHome } from "./open-home.js";

export const TOKEN_HAS_ENDED =
  "The token that it ran under was revoked or has expired. Resume it to run it under yours.";

type Asked = Pick<NewTask, "agent" | "budget">;

export function checkMayRequest(
  home: OpenHome,
  caller: Caller,
  { repo, network = "none", ...asked }: Asked & Pick<NewTask, "repo" | "network">,
): void {
  checkMayChange(caller);
  for (const [kind, most] of excessOf(home, asked))
    checkMayDelegate(caller, `ask for a budget over ${formatAmount(kind, most)}. The task will ask a person for more`);
  if (network !== "none" && home.settings.network.isClosedByDefault)
    checkMayDelegate(caller, "open the network, which the settings close by default");
  if (caller.role === "admin" || repo === undefined) return;
  const source = parseSource(repo);
  if ("folder" in source || source.protocol === "file") checkIsAdmin(caller, "give a folder on the server as a repo");
}

/** A fork has its budget afresh, and so no more than the caller could have asked for. */
export function budgetOfFork(home: OpenHome, caller: Caller | undefined, source: Asked): Partial<Budget> {
  return { ...source.budget, ...(caller?.mayApprove === false && Object.fromEntries(excessOf(home, source))) };
}

/** The limits that the settings and the profile give, of those that are asked to be higher. */
function excessOf({ settings, profiles }: OpenHome, { agent = DEFAULT_AGENT, budget }: Asked) {
  if (!budget) return [];
  const profile = profiles.read().find(agent);
  const given = { ...DEFAULT_BUDGET, ...settings.budget, ...(typeof profile !== "string" && profile.budget) };
  return BUDGET_KINDS.filter((kind) => (budget[kind] ?? 0) > given[kind]).map((kind) => [kind, given[kind]] as const);
}

/** What a task or a schedule keeps of who asked for it. */
export interface Requester {
  owner?: string;
  /** Only a schedule keeps it. */
  tokenId?: string;
  hasUnapprovedCommands?: boolean;
}

export function requesterOf({ user, mayApprove, tokenId }: Caller, { check, setup }: NewTask): Requester {
  return {
    owner: user,
    tokenId,
    ...(!mayApprove && (check ?? setup) !== undefined && { hasUnapprovedCommands: true }),
  };
}

/** Such a schedule counts as paused, or it would be a way to go on acting with a token that was taken away. */
export const hasLostToken = ({ journal }: OpenHome, { tokenId }: Requester): Promise<boolean> =>
  new TokenStore(journal.access).hasEnded(tokenId);

export function checkMayResolve(caller: Caller, resolution: Resolution): void {
  if (isYes(resolution)) checkMayApprove(caller);
}
