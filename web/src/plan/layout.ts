// Where the steps of a plan go in a narrow pane.
import { Graph, layout } from "@dagrejs/dagre";
import { ancestors } from "@tenax/core/plan";
import type { Step } from "@tenax/core/task";

type Shape = Pick<Step, "id" | "needs">;
type Point = { x: number; y: number };

export const NODE_HEIGHT = 52;
const [MIN_NODE_WIDTH, MAX_NODE_WIDTH] = [104, 260];
const [RANK_GAP, NODE_GAP] = [28, 10];

export interface Drawing {
  width: number;
  height: number;
  nodeWidth: number;
  /** The centre of each step, in the plan's order. */
  centres: Point[];
  edges: { from: string; to: string; path: string }[];
}

/** A need that follows from another would only add a line. */
function directNeeds(steps: Shape[], { needs }: Shape): Shape[] {
  const needed = steps.filter(({ id }) => needs.includes(id));
  const implied = new Set(needed.flatMap((each) => ancestors(steps, each)));
  return needed.filter((each) => !implied.has(each));
}

function arrange(steps: Shape[], isDownward: boolean, nodeWidth: number): Drawing {
  const graph = new Graph();
  graph.setGraph({ rankdir: isDownward ? "TB" : "LR", ranksep: RANK_GAP, nodesep: NODE_GAP, edgesep: NODE_GAP });
  // Ids come from a model, and dagre keeps its nodes in plain objects.
  const keyOf = (step: Shape) => `step${steps.indexOf(step)}`;
  const links = steps.flatMap((to) => directNeeds(steps, to).map((from) => ({ from, to })));
  for (const step of steps) graph.setNode(keyOf(step), { width: nodeWidth, height: NODE_HEIGHT });
  for (const { from, to } of links) graph.setEdge(keyOf(from), keyOf(to), {});
  layout(graph);

  const centreOf = (step: Shape): Point => graph.node(keyOf(step));
  const sidesOf = ({ x, y }: Point) =>
    [-0.5, 0.5].map((half) => (isDownward ? { x, y: y + half * NODE_HEIGHT } : { x: x + half * nodeWidth, y }));
  const edges = links.map(({ from, to }) => {
    // Of a long edge's inner points, every second is a gap that dagre left for it in a rank.
    const points: Point[] = graph.edge(keyOf(from), keyOf(to)).points;
    const gaps = points.slice(1, -1).filter((_, index) => index % 2);
    const route = [centreOf(from), ...gaps, centreOf(to)].flatMap(sidesOf).slice(1, -1);
    return { from: from.id, to: to.id, path: curveThrough(route, isDownward) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, nodeWidth, centres: steps.map(centreOf), edges };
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

/** A chain runs down the pane and a wide fan-out across it, so that the pane scrolls the long way. */
export function drawingOf(steps: Shape[], room: number): Drawing {
  const [down, across] = [arrange(steps, true, MIN_NODE_WIDTH), arrange(steps, false, MIN_NODE_WIDTH)];
  const isDownward = down.width <= Math.max(across.width, 0.7 * room);
  const { width } = isDownward ? down : across;
  const columns = Math.ceil(width / (MIN_NODE_WIDTH + (isDownward ? NODE_GAP : RANK_GAP)));
  const spare = Math.max(0, Math.floor((room - width) / columns));
  return arrange(steps, isDownward, Math.min(MAX_NODE_WIDTH, MIN_NODE_WIDTH + spare));
}
