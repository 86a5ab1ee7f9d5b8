import { figure } from '../report.ts';
import type { Stage } from './growth.ts';

const SIZE = { width: 640, height: 300 };
const AREA = { left: 48, right: 590, top: 44, bottom: 250 };
/** A log axis has no zero, so the empty broker stands apart from the rest. */
const X = { empty: 80, first: 170, last: 570 };
/** Mid-tones on no background, which read on a white page and on a black one. */
const INK = '#7d8590';
const SERIES = [
  { name: 'p99', rank: 'p99Ms', colour: '#d1691c' },
  { name: 'p50', rank: 'p50Ms', colour: '#2f81f7' },
] as const;
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', compactDisplay: 'long' });

/** Lateness against backlog, as SVG. Undefined if no size has been measured. */
export function plotLateness(stages: readonly Stage[], perSecond: number): string | undefined {
  const points = stages.flatMap(({ pending, lateness }) => (lateness ? [{ pending, ...lateness }] : []));
  const logs = points.filter(({ pending }) => pending > 0).map(({ pending }) => Math.log10(pending));
  if (logs.length === 0) return undefined;
  const [low, high] = [Math.min(...logs), Math.max(...logs)];
  const x = (pending: number): number =>
    pending === 0
      ? X.empty
      : Math.round(X.first + ((X.last - X.first) * (Math.log10(pending) - low)) / (high - low || 1));
  const ticks = ticksUpTo(Math.max(1, ...points.map(({ p99Ms }) => p99Ms)));
  const y = (ms: number): number => Math.round(AREA.bottom - ((AREA.bottom - AREA.top) * ms) / Math.max(...ticks));

  const title = `Lateness in ms, at ${figure(perSecond)} messages a second`;
  const series = SERIES.flatMap(({ name, rank, colour }) => {
    const marks = points.map((point) => ({ ...point, x: x(point.pending), y: y(point[rank]) }));
    const line = marks.filter(({ pending }) => pending > 0);
    const end = line.at(-1) as (typeof line)[number];
    return [
      `<g fill="${colour}">`,
      `<polyline points="${line.map((mark) => `${mark.x},${mark.y}`).join(' ')}" fill="none" stroke="${colour}" stroke-width="2"/>`,
      ...marks.map(
        (mark) => `<circle cx="${mark.x}" cy="${mark.y}" r="4"/>${text(mark.x, mark.y - 9, figure(mark[rank]))}`,
      ),
      text(end.x + 26, end.y + 4, name, 'start'),
      '</g>',
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${SIZE.width}" height="${SIZE.height}" viewBox="0 0 ${SIZE.width} ${SIZE.height}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="${INK}">`,
    `<title>${title}</title>`,
    text(12, 18, title, 'start'),
    ...ticks.map(
      (ms) =>
        `<path d="M${AREA.left} ${y(ms)}H${AREA.right}" stroke="${INK}" stroke-opacity="${ms === 0 ? 1 : 0.25}"/>` +
        text(AREA.left - 8, y(ms) + 4, figure(ms), 'end'),
    ),
    ...points.map(({ pending }) =>
      text(x(pending), AREA.bottom + 20, pending === 0 ? 'empty' : COMPACT.format(pending)),
    ),
    text((X.first + X.last) / 2, SIZE.height - 8, 'Messages pending (log scale)'),
    ...series,
    '</svg>\n',
  ].join('\n');
}

/** Round numbers from 0 to just above `max`. */
function ticksUpTo(max: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(max / 5));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit * 5 >= max) ?? 10);
  return Array.from({ length: Math.floor(max / step) + 2 }, (_, index) => index * step);
}

function text(x: number, y: number, words: string, anchor = 'middle'): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;
}
