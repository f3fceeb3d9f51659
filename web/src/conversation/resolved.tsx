import { SERVER_NAME } from "@tenax/core/access-tokens";
import type { EventData } from "@tenax/core/events";
import type { PendingItem } from "@tenax/core/task";
import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { useWords } from "../base/words";
import { AgentSaid, PersonSaid } from "./messages";
import css from "./messages.module.css";
import { Request } from "./request";
import { words } from "./words";

type Resolution = EventData["resolved"];

function outcomeOf(resolution: Resolution) {
  if ("budget" in resolution) return "raised";
  if (!("approve" in resolution)) return "withdrawn";
  return resolution.steps ? "edited" : resolution.approve ? "approved" : "denied";
}

/** Where everyone shares the server's token, its name says nothing. */
export const resolverOf = ({ by }: Pick<Resolution, "by">) => (by?.name === SERVER_NAME ? undefined : by?.name);

/** Something that was asked, and what came of it. */
export function Resolved({ item, resolution }: { item: PendingItem; resolution: Resolution }) {
  const t = useWords(words);
  const [isOpen, setIsOpen] = useState(false);
  if ("answer" in resolution) {
    return (
      <div className={css.agent}>
        <AgentSaid text={item.text} />
        <PersonSaid text={resolution.answer} />
      </div>
    );
  }
  const reason = "approve" in resolution && resolution.reason;
  return (
    <details className={css.reasoning} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <ChevronRight size={14} />
        {[t.asked[item.kind], t.resolved[outcomeOf(resolution)], resolverOf(resolution), reason]
          .filter(Boolean)
          .join(" · ")}
      </summary>
      {isOpen && <Request item={item} />}
    </details>
  );
}
