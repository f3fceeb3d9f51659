import { useElementSize } from "@mantine/hooks";
import type { Step } from "@tenax/core/task";
import { useMemo, useState } from "react";
import { STATUS_LOOKS, StatusIcon } from "../parts/status";
import { useTask } from "../task/context";
import css from "./graph.module.css";
import { drawingOf, GAP, NODE_HEIGHT } from "./layout";
import { StepRow } from "./step";
import { isStopped, shownStatusOfStep } from "./steps";

/** Below this, a node has smaller text. */
const ROOMY_NODE = 130;

/** The chosen step is shown in full under the graph. Until one is chosen, it is the one that matters most. */
export default function PlanGraph({ steps }: { steps: Step[] }) {
  const { pending } = useTask();
  const { ref, width: room } = useElementSize();
  const [chosenId, setChosenId] = useState<string>();
  // A change of status moves nothing.
  const shape = JSON.stringify(steps.map(({ id, needs }) => ({ id, needs })));
  const { width, height, nodeWidth, boxes, edges } = useMemo(() => drawingOf(JSON.parse(shape), room), [shape, room]);
  const chosen =
    steps.find(({ id }) => id === chosenId) ??
    steps.find(isStopped) ??
    steps.find(({ status }) => status === "in_progress");
  const nodeOf = (step: Step) => {
    const status = shownStatusOfStep(step, pending);
    return (
      <button
        key={step.id}
        type="button"
        className={css.node}
        style={{ width: nodeWidth, height: NODE_HEIGHT }}
        title={step.title}
        data-tone={STATUS_LOOKS[status].tone}
        aria-pressed={step === chosen}
        onClick={() => setChosenId(step.id)}
      >
        <StatusIcon status={status} size={14} />
        <span>{step.title}</span>
      </button>
    );
  };
  return (
    <div>
      <div ref={ref} className={css.canvas}>
        <div className={css.drawing} style={{ width, height }} data-tight={nodeWidth < ROOMY_NODE || undefined}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(({ ids, path }) => (
              <path key={path} d={path} data-chosen={(chosen && ids.includes(chosen.id)) || undefined} />
            ))}
          </svg>
          {boxes.map(({ ids, x, y, width, height }) => (
            <div
              key={ids[0]}
              className={css.box}
              style={{ left: x, top: y, width, height, gap: GAP }}
              data-framed={ids.length > 1 || undefined}
            >
              {steps.filter(({ id }) => ids.includes(id)).map(nodeOf)}
            </div>
          ))}
        </div>
      </div>
      {chosen && (
        <ul className={css.chosen}>
          <StepRow key={chosen.id} step={chosen} steps={steps} />
        </ul>
      )}
    </div>
  );
}
