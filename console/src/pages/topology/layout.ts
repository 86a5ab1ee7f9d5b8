/* Places boxes and arrows from left to right. */
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are its top left corner. */
export type Box = Point & Size;

export interface Sketch {
  /** `loop` is the label of an arrow from the box to itself. */
  boxes: (Size & { loop: Size | undefined })[];
  /** The ends are indexes of boxes. */
  arrows: { from: number; to: number; label: Size }[];
}

export interface Arrow {
  path: string;
  label: Box;
}

/** In the order of the sketch. The boxes of a column are all as wide as its widest. */
export interface Layout extends Size {
  boxes: (Box & { loop: Arrow | undefined })[];
  arrows: Arrow[];
}

const LOOP = { rise: 18, halfWidth: 22 };

export function layOut({ boxes, arrows }: Sketch): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir: 'LR', nodesep: 22, edgesep: 14, ranksep: 56, marginx: 8, marginy: 8 });
  const nodes = boxes.map(({ width, height, loop }, index) => {
    // The room for a loop is kept on both sides, so that the box stays on the line of its arrows.
    const node: NodeLabel = { width, height: height + (loop ? 2 * (LOOP.rise + loop.height) : 0) };
    graph.setNode(String(index), node);
    return node;
  });
  const edges = arrows.map(({ from, to, label }, index) => {
    const edge: EdgeLabel = { ...label, labelpos: 'c' };
    graph.setEdge(String(from), String(to), edge, String(index));
    return edge;
  });
  layout(graph);

  const placed = boxes.map(({ loop, height }, index) => {
    const column = nodes.filter(({ x }) => x === nodes[index]?.x);
    const box = around(nodes[index], { width: Math.max(...column.map(({ width }) => width)), height });
    return { ...box, loop: loop && loopOver(box, loop) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: placed,
    arrows: arrows.map(({ from, to, label }, index) => ({
      path: pathOf(placed[from] as Box, edges[index]?.points?.slice(1, -1) ?? [], placed[to] as Box, label),
      label: around(edges[index], label),
    })),
  };
}

function around({ x = 0, y = 0 }: Partial<Point> = {}, { width, height }: Size): Box {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

function loopOver({ x, y, width }: Box, label: Size): Arrow {
  const [middle, top] = [x + width / 2, y - LOOP.rise * 1.3];
  const [start, end] = [middle + LOOP.halfWidth, middle - LOOP.halfWidth];
  return {
    path: `M${start},${y}C${start},${top} ${end},${top} ${end},${y}`,
    label: around({ x: middle, y: y - LOOP.rise - label.height / 2 }, label),
  };
}

/** Leaves and meets the sides of its boxes level, and runs level beneath its label. */
function pathOf(from: Box, bends: Point[], to: Box, label: Size): string {
  const [first, last] = [bends[0], bends.at(-1)];
  if (!first || !last) return '';
  const side = (box: Box, towards: Point): Point => {
    const middle = box.y + box.height / 2;
    const lean = Math.max(-1, Math.min(1, (towards.y - middle) / 100)) * (box.height / 5);
    return { x: towards.x < box.x ? box.x : box.x + box.width, y: middle + lean };
  };
  const start = side(from, first);
  const reach = (Math.sign(first.x - start.x) * label.width) / 2;
  const middle = Math.floor(bends.length / 2);
  const points = bends.flatMap(({ x, y }, index) =>
    index === middle ? [x - reach, x + reach].map((x) => ({ x, y })) : [{ x, y }],
  );
  let [path, at] = [`M${start.x},${start.y}`, start];
  for (const point of [...points, side(to, last)]) {
    const half = (at.x + point.x) / 2;
    path += `C${half},${at.y} ${half},${point.y} ${point.x},${point.y}`;
    at = point;
  }
  return path;
}
