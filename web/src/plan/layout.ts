// Where the steps of a plan go in a narrow pane.
import { Graph, layout } from "@dagrejs/dagre";
import { ancestors } from "@tenax/core/plan";
import type { Step } from "@tenax/core/task";

type Shape = Pick<Step, "id" | "needs">;
type Point = { x: number; y: number };

export const NODE_HEIGHT = 52;
export const GAP = 8;
const RANK_GAP = 28;
const NODE_WIDTHS = [168, 136, 104];

/** Steps with the same needs, which the same steps need. They share their lines, and wrap like text. */
interface Bundle {
  ids: string[];
  needs: string[];
}

/** A bundle in its place. The point is its centre. */
type Box = Point & { ids: string[]; width: number; height: number };

interface Look {
  isDownward: boolean;
  nodeWidth: number;
  /** The most steps that a bundle has side by side. */
  columns: number;
}

export interface Drawing {
  width: number;
  height: number;
  nodeWidth: number;
  boxes: Box[];
  /** `ids` are the steps at its two ends. */
  edges: { ids: string[]; path: string }[];
}

/** A need that follows from another would only add a line. */
function directNeeds(steps: Shape[], { needs }: Shape): string[] {
  const needed = steps.filter(({ id }) => needs.includes(id));
  const implied = new Set(needed.flatMap((each) => ancestors(steps, each)));
  return needed.filter((each) => !implied.has(each)).map(({ id }) => id);
}

function bundlesOf(steps: Shape[]): Bundle[] {
  const reduced = steps.map((step) => ({ id: step.id, needs: directNeeds(steps, step) }));
  const bundles = new Map<string, Bundle>();
  for (const { id, needs } of reduced) {
    const key = JSON.stringify([needs, reduced.map((other) => other.needs.includes(id))]);
    bundles.set(key, { needs, ids: [...(bundles.get(key)?.ids ?? []), id] });
  }
  return [...bundles.values()];
}

function sizeOf({ ids: { length } }: Bundle, { nodeWidth, columns }: Look) {
  const across = Math.min(length, columns);
  const frame = length > 1 ? 2 * GAP : 0;
  return {
    width: across * (nodeWidth + GAP) - GAP + frame,
    height: Math.ceil(length / across) * (NODE_HEIGHT + GAP) - GAP + frame,
  };
}

function arrange(bundles: Bundle[], look: Look): Drawing {
  const graph = new Graph();
  graph.setGraph({ rankdir: look.isDownward ? "TB" : "LR", ranksep: RANK_GAP, nodesep: GAP, edgesep: 2 * GAP });
  for (const [to, bundle] of bundles.entries()) graph.setNode(`${to}`, { ids: bundle.ids, ...sizeOf(bundle, look) });
  for (const [to, { needs }] of bundles.entries())
    for (const [from, { ids }] of bundles.entries())
      if (ids.some((id) => needs.includes(id))) graph.setEdge(`${from}`, `${to}`, {});
  // The plan's own order reads better than the one with the fewest crossings, which may be its reverse.
  layout(graph, { disableOptimalOrderHeuristic: true });

  const boxes = graph.nodes().map((key): Box => graph.node(key));
  const [axis, extent] = look.isDownward ? (["y", "height"] as const) : (["x", "width"] as const);
  const moved = (point: Point, by: number): Point => ({ ...point, [axis]: point[axis] + by });
  // A line runs straight through a rank, and bends only between ranks, where no step is.
  const halfRank = (point: Point) =>
    Math.max(0, ...boxes.filter((box) => Math.abs(box[axis] - point[axis]) < 1).map((box) => box[extent] / 2));
  const edges = graph.edges().map((edge) => {
    const [from, to]: [Box, Box] = [graph.node(edge.v), graph.node(edge.w)];
    // Of a long line's inner points, every second is a gap that dagre left for it in a rank.
    const points: Point[] = graph.edge(edge).points;
    const gaps = points.slice(1, -1).filter((_, index) => index % 2);
    const ranks = [from, ...gaps, to].flatMap((point) => [-1, 1].map((side) => moved(point, side * halfRank(point))));
    const route = [moved(from, from[extent] / 2), ...ranks.slice(1, -1), moved(to, -to[extent] / 2)];
    return { ids: [...from.ids, ...to.ids], path: curveThrough(route, look.isDownward) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, nodeWidth: look.nodeWidth, boxes, edges };
}

function curveThrough(points: Point[], isDownward: boolean): string {
  const pieces = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x},${y}`;
    const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
    return isDownward ? `C${last.x},${midY} ${x},${midY} ${x},${y}` : `C${midX},${last.y} ${midX},${y} ${x},${y}`;
  });
  return pieces.join("");
}

/** The roomiest drawing that fits the width or, if none does, the narrowest. */
export function drawingOf(steps: Shape[], room: number): Drawing {
  const bundles = bundlesOf(steps);
  const looks = NODE_WIDTHS.flatMap((nodeWidth): Look[] => [
    { nodeWidth, isDownward: true, columns: Math.max(1, Math.floor((room - GAP) / (nodeWidth + GAP))) },
    { nodeWidth, isDownward: true, columns: 1 },
    { nodeWidth, isDownward: false, columns: 1 },
  ]);
  const tried: Drawing[] = [];
  for (const look of looks) {
    const drawing = arrange(bundles, look);
    if (drawing.width <= room) return drawing;
    tried.push(drawing);
  }
  return tried.reduce((best, each) => (each.width < best.width ? each : best));
}
