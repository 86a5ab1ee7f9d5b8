import { Clock, Layers, Pause, Split, TriangleAlert } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Link, UserText, useFormat, useText, words } from '../../kit/index.ts';
import { LaneLabel } from '../lane/LaneLink.tsx';
import type { Graph, Stop, Way } from './graph.ts';
import { type Arrow, layOut, type Size, type Sketch } from './layout.ts';
import { text } from './text.ts';

const KINDS: Way['kind'][] = ['binding', 'delay', 'ttl', 'retry', 'alternate', 'dead-letter'];
const LINE_PX = 16;
/** Below this the text is too small, so the picture scrolls instead. */
const SCALE_MIN = 0.78;

export function Picture({ graph, centre }: { graph: Graph; centre: Stop | undefined }): ReactNode {
  const t = useText(text);
  const linesOf = useLines();
  const arrows = graph.ways.filter(({ from, to }) => from !== to);
  const loopAt = (stop: Stop): Way | undefined => graph.ways.find(({ from, to }) => from === stop && to === stop);
  // As text, so that new counts do not lay the picture out again.
  const sketch = JSON.stringify({
    boxes: graph.stops.map((stop) => {
      const loop = loopAt(stop);
      const width = Math.min(220, Math.max(148, widthOf(stop.name, 7.2) + 58));
      return { width, height: 50, loop: loop && sizeOf(linesOf(loop), 170) };
    }),
    arrows: arrows.map((way) => ({
      from: graph.stops.indexOf(way.from),
      to: graph.stops.indexOf(way.to),
      label: sizeOf(linesOf(way), 130),
      weak: !('keys' in way),
    })),
  } satisfies Sketch);
  const { width, height, ...placed } = useMemo(() => layOut(JSON.parse(sketch)), [sketch]);
  const drawn: [Way | undefined, Arrow | undefined][] = [
    ...arrows.map((way, index): [Way, Arrow | undefined] => [way, placed.arrows[index]]),
    ...graph.stops.map((stop, index): [Way | undefined, Arrow | undefined] => [
      loopAt(stop),
      placed.boxes[index]?.loop,
    ]),
  ];

  return (
    <figure className="picture" aria-label={t.pictureLabel}>
      <div className="picture-canvas">
        {/* biome-ignore lint/a11y/noSvgWithoutTitle: the figure has the name, and a title would hover over every box. */}
        <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: width, minWidth: width * SCALE_MIN }}>
          {KINDS.map((kind) => (
            <marker key={kind} id={`head-${kind}`} className={`way-${kind}`} {...HEAD}>
              <path d="M0,0.5L8,4L0,7.5z" fill="currentColor" />
            </marker>
          ))}
          {drawn.map(
            ([way, arrow]) =>
              way && (
                <path
                  key={keyOf(way)}
                  className={`way way-${way.kind}`}
                  d={arrow?.path}
                  markerEnd={`url(#head-${way.kind})`}
                />
              ),
          )}
          {drawn.map(
            ([way, arrow]) =>
              way && (
                <foreignObject key={keyOf(way)} {...arrow?.label} aria-hidden>
                  <div className={`way-label way-${way.kind}`}>
                    {linesOf(way).map((line) => (
                      <UserText key={line}>{line}</UserText>
                    ))}
                  </div>
                </foreignObject>
              ),
          )}
          {graph.stops.map((stop, index) => {
            const { loop: _, ...box } = placed.boxes[index] ?? { loop: undefined };
            return (
              <foreignObject key={stop.id} {...box}>
                <StopBox stop={stop} isCentre={stop === centre} />
              </foreignObject>
            );
          })}
        </svg>
      </div>
      <Legend kinds={KINDS.filter((kind) => graph.ways.some((way) => way.kind === kind))} />
    </figure>
  );
}

const HEAD = { markerWidth: 8, markerHeight: 8, refX: 7.5, refY: 4, orient: 'auto', markerUnits: 'userSpaceOnUse' };

export const keyOf = ({ from, to, kind }: Way): string => JSON.stringify([from.id, kind, to.id]);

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
        return [t.short.alternate];
      default: {
        const how = way.kind === 'ttl' ? t.after(f.duration(way.ttlMs)) : t.short[way.kind];
        return way.key ? [how, way.key] : [how];
      }
    }
  };
}

function StopBox({ stop, isCentre }: { stop: Stop; isCentre: boolean }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const f = useFormat();
  const { kind, name, queue, exchange, deadEnds } = stop;
  const lane = queue ?? exchange;
  const isDeadEnd = deadEnds.length > 0;
  const Icon = kind === 'queue' ? Layers : exchange?.rules.delayed ? Clock : Split;
  const counts = { scheduled: lane?.scheduled, ready: queue?.ready, parked: lane?.parked };
  const shown = (['scheduled', 'ready', 'parked'] as const).filter((state) => counts[state]);
  const classes = ['stop', `stop-${kind}`, !lane && 'stop-absent', isDeadEnd && 'stop-dead', isCentre && 'stop-centre'];
  return (
    <div className={classes.filter(Boolean).join(' ')}>
      <Link to="/topology" params={{ [kind]: name }}>
        <span className="stop-name">
          <Icon aria-label={w[kind]} role="img" />
          <LaneLabel lane={stop} />
          {isDeadEnd && <TriangleAlert className="stop-mark" aria-label={t.deadEnd} role="img" />}
        </span>
        <span className="stop-facts">
          {lane?.release.paused && <Pause aria-label={t.paused} role="img" />}
          {!lane && (isDeadEnd ? t.missing : t.hidden)}
          {exchange && <span>{exchange.rules.match}</span>}
          {queue && shown.length === 0 && t.nothingWaiting}
          {shown.map((state) => (
            <span key={state} className={`tally tally-${state}`} title={w[state]}>
              {f.compact(counts[state] ?? 0)}
              <span className="sr-only"> {w[state]}</span>
            </span>
          ))}
        </span>
      </Link>
    </div>
  );
}

function Legend({ kinds }: { kinds: Way['kind'][] }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  return (
    <figcaption className="legend-of-ways">
      {kinds.map((kind) => (
        <span key={kind}>
          <svg width="22" height="4" aria-hidden="true">
            <path className={`way way-${kind}`} d="M0,2H22" />
          </svg>
          {t.ways[kind]}
        </span>
      ))}
      <span className="legend-of-counts">
        {(['scheduled', 'ready', 'parked'] as const).map((state) => (
          <span key={state} className={`tally tally-${state}`}>
            {w[state]}
          </span>
        ))}
      </span>
    </figcaption>
  );
}
