/* Gives a graph its labels and sizes, and has it laid out. */
import { useMemo } from 'react';
import { useFormat, useText } from '../../kit/index.ts';
import type { Graph, Stop, Way } from './graph.ts';
import { type Arrow, type Box, layOut, type Size, type Sketch } from './layout.ts';
import { text } from './text.ts';

interface Labelled {
  way: Way;
  lines: string[];
}

export interface Drawing extends Size {
  boxes: (Box & { stop: Stop })[];
  strokes: (Arrow & Labelled)[];
}

const LINE_PX = 16;

export function useDrawing({ stops, ways }: Graph): Drawing {
  const linesOf = useLines();
  const arrows = ways.filter(({ from, to }) => from !== to).map((way) => ({ way, lines: linesOf(way) }));
  // A queue may both retry and dead-letter to itself. They share one loop.
  const loops = stops.map((stop): Labelled | undefined => {
    const own = ways.filter(({ from, to }) => from === stop && to === stop);
    return own[0] && { way: own[0], lines: own.flatMap(linesOf) };
  });
  // As text, so that new counts do not lay the picture out again.
  const sketch = JSON.stringify({
    boxes: stops.map(({ name, queue, front, deadEnds }, index) => ({
      width: Math.min(
        230,
        Math.max(front || queue?.sink ? 196 : 148, widthOf(name, 7.2) + (deadEnds.length > 0 ? 70 : 50)),
      ),
      height: 50,
      loop: loops[index] && sizeOf(loops[index].lines, 148),
    })),
    arrows: arrows.map(({ way, lines }) => ({
      from: stops.indexOf(way.from),
      to: stops.indexOf(way.to),
      label: sizeOf(lines, 130),
    })),
  } satisfies Sketch);
  const placed = useMemo(() => layOut(JSON.parse(sketch)), [sketch]);
  const joined = (labelled: Labelled | undefined, arrow: Arrow | undefined): Drawing['strokes'] =>
    labelled && arrow ? [{ ...labelled, ...arrow }] : [];
  return {
    width: placed.width,
    height: placed.height,
    boxes: placed.boxes.map(({ x, y, width, height }, index) => ({ x, y, width, height, stop: stops[index] as Stop })),
    strokes: [
      ...placed.arrows.flatMap((arrow, index) => joined(arrows[index], arrow)),
      ...placed.boxes.flatMap(({ loop }, index) => joined(loops[index], loop)),
    ],
  };
}

/** An estimate: what does not fit ends in an ellipsis. */
function widthOf(line: string, letterPx: number): number {
  return Math.ceil([...line].reduce((sum, letter) => sum + (letter < '\u2e80' ? 1 : 1.8), 0) * letterPx);
}

function sizeOf(lines: string[], widthMax: number): Size {
  const width = Math.max(0, ...lines.map((line) => widthOf(line, 6.4) + 10));
  return { width: Math.min(width, widthMax), height: lines.length * LINE_PX };
}

function useLines(): (way: Way) => string[] {
  const t = useText(text);
  const f = useFormat();
  const few = (items: string[], max: number): string[] =>
    items.length > max ? [...items.slice(0, max - 1), `+${f.number(items.length - max + 1)}`] : items;
  return (way) => {
    switch (way.kind) {
      case 'binding':
      case 'delay':
        return few([...new Set(way.keys.map((key) => key || t.emptyKey))], 3);
      case 'retry':
        return [
          few(
            way.delaysMs.map((ms) => f.duration(ms)),
            4,
          ).join(' · '),
        ];
      case 'alternate':
      case 'front':
        return [t.short[way.kind]];
      default: {
        const how = way.kind === 'ttl' ? t.after(f.duration(way.ttlMs)) : t.short[way.kind];
        return way.key ? [how, way.key] : [how];
      }
    }
  };
}
