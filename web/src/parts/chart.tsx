import { Paper, Skeleton, Text, Tooltip, useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { objectOf, textOf, tryParseJson } from "@tenax/core/json";
import { type PointerEvent, useMemo, useState } from "react";
import { defineWords, language, useWords } from "../base/words";
import type { ChartRequest, Drawing } from "./chart-worker";
import { Code } from "./code";

const DRAWING_SECONDS = 20;
/** A chart is drawn again only when its room changes by this much, and is scaled in between. */
const WIDTH_STEP = 40;
/** Text in a wide chart stays readable, and the chart scrolls. */
const LEAST_SCALE = 0.7;
const REACH_PIXELS = 80;

const words = defineWords(
  {
    chart: "Chart",
    failed: "This chart cannot be drawn.",
    tooSlow: `It took more than ${DRAWING_SECONDS} seconds.`,
    notLoaded: "Its code did not load.",
  },
  {
    chart: "图表",
    failed: "无法绘制这张图表。",
    tooSlow: `绘制超过了 ${DRAWING_SECONDS} 秒。`,
    notLoaded: "绘图代码未能加载。",
  },
);

function draw(request: ChartRequest, signal: AbortSignal): Promise<Drawing> {
  const t = words[language.get()];
  const worker = new Worker(new URL("./chart-worker.ts", import.meta.url), { type: "module" });
  return new Promise<Drawing>((resolve, reject) => {
    setTimeout(() => reject(new Error(t.tooSlow)), DRAWING_SECONDS * 1000);
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = () => reject(new Error(t.notLoaded));
    worker.onmessage = ({ data }) => (typeof data === "string" ? reject(new Error(data)) : resolve(data));
    worker.postMessage(request);
  }).finally(() => worker.terminate());
}

/** Draws a Vega-Lite specification, given as JSON. It loads no data from anywhere. */
export function Chart({ spec }: { spec: string }) {
  const t = useWords(words);
  const { ref, width: room } = useElementSize();
  const isDark = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark";
  const request = { spec, isDark, width: Math.floor(room / WIDTH_STEP) * WIDTH_STEP };
  const { data, error, isFetching } = useQuery({
    queryKey: ["chart", request],
    queryFn: ({ signal }) => draw(request, signal),
    enabled: request.width > 0,
    staleTime: "static",
    retryOnMount: false,
    refetchOnWindowFocus: false,
    placeholderData: keepPreviousData,
  });
  const title = useMemo(() => {
    const { title, description } = objectOf(tryParseJson(spec));
    return textOf(title) || textOf(objectOf(title).text) || textOf(description);
  }, [spec]);
  return (
    <Paper withBorder p="sm" aria-busy={isFetching}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll, so the keyboard must reach it */}
      <div ref={ref} tabIndex={0} style={{ overflowX: "auto" }}>
        {error ? (
          <>
            <Text size="sm" c="dimmed" mb="xs">
              {t.failed} {error.message}
            </Text>
            <Code text={spec} language="json" maxHeight={160} />
          </>
        ) : data ? (
          <Picture drawing={data} label={title ? `${t.chart}: ${title}` : t.chart} />
        ) : (
          <Skeleton h={300} />
        )}
      </div>
    </Paper>
  );
}

function Picture({ drawing: { svg, width, height, points }, label }: { drawing: Drawing; label: string }) {
  const [near, setNear] = useState<Drawing["points"][number]>();
  const src = useMemo(() => `data:image/svg+xml,${encodeURIComponent(svg)}`, [svg]);
  const findNear = ({ currentTarget, clientX, clientY }: PointerEvent) => {
    const box = currentTarget.getBoundingClientRect();
    const [x, y] = [((clientX - box.left) * width) / box.width, ((clientY - box.top) * height) / box.height];
    const distances = points.map((point) => Math.hypot(point.x - x, point.y - y));
    setNear(points[distances.indexOf(Math.min(REACH_PIXELS, ...distances))]);
  };
  return (
    <div
      style={{
        position: "relative",
        marginInline: "auto",
        minWidth: width * LEAST_SCALE,
        maxWidth: width + WIDTH_STEP,
      }}
      onPointerMove={findNear}
      onPointerLeave={() => setNear(undefined)}
    >
      <img
        src={src}
        alt={label}
        width={width}
        height={height}
        style={{ display: "block", width: "100%", height: "auto" }}
      />
      {near && (
        <Tooltip
          key={`${near.x} ${near.y}`}
          opened
          withArrow
          multiline
          maw={280}
          fz="xs"
          offset={8}
          label={near.text.replaceAll("; ", " · ")}
        >
          <span
            style={{ position: "absolute", left: `${(near.x / width) * 100}%`, top: `${(near.y / height) * 100}%` }}
          />
        </Tooltip>
      )}
    </div>
  );
}
