import { becauseOf } from "../core/causes.js";
import type { Claim } from "../core/entries.js";
import { MAX_REASON_CHARS } from "../core/limits.js";
import type { ShortClaim } from "../core/protocol.js";
import { clip } from "../core/text.js";

/** A claim as the workflow sees it: the answer itself stays in the journal. */
export function shorten({ status, answer, causedBy }: Claim): ShortClaim {
  if (status === "success") return { status };
  const reason =
    answer || `The agent reported ${status === "failure" ? "failure" : "that it is blocked"}, and gave no reason.`;
  return { status, reason: clip(becauseOf(causedBy, reason), MAX_REASON_CHARS), causedBy };
}
