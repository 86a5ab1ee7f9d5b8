import { Cable, Clock, Layers, type LucideIcon, Pause, Radio, Split, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, UserText, useFormat, useText, words } from '../../kit/index.ts';
import { LaneLabel } from '../lane/LaneLink.tsx';
import { useDrawing } from './drawing.ts';
import { type Graph, keyOf, type Stop, type Way } from './graph.ts';
import { text } from './text.ts';

const KINDS: Way['kind'][] = ['binding', 'delay', 'front', 'ttl', 'retry', 'alternate', 'dead-letter'];
const STATES = ['scheduled', 'held', 'ready', 'parked'] as const;
/** Below this the text is too small, so the picture scrolls instead. */
const SCALE_MIN = 0.8;

export function Picture({ graph, centre }: { graph: Graph; centre: Stop | undefined }): ReactNode {
  const t = useText(text);
  const { width, height, boxes, strokes } = useDrawing(graph);
  const canvas = useRef<HTMLDivElement>(null);
  const box = boxes.find(({ stop }) => stop === centre);
  const middle = box && (box.x + box.width / 2) / width;
  // On a narrow screen the centre would be out of sight.
  useEffect(() => {
    const view = canvas.current;
    if (view && middle !== undefined) view.scrollLeft = middle * view.scrollWidth - view.clientWidth / 2;
  }, [middle]);
  return (
    <figure className="picture" aria-label={t.pictureLabel}>
      <div className="picture-canvas" ref={canvas}>
        {/* biome-ignore lint/a11y/noSvgWithoutTitle: the figure has the name, and a title would hover over every box. */}
        <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: width, minWidth: width * SCALE_MIN }}>
          {KINDS.map((kind) => (
            <marker key={kind} id={`head-${kind}`} className={`way-${kind}`} {...HEAD}>
              <path d="M0,0.5L8,4L0,7.5z" fill="currentColor" />
            </marker>
          ))}
          {strokes.map(({ way, path }) => (
            <path key={keyOf(way)} className={`way way-${way.kind}`} d={path} markerEnd={`url(#head-${way.kind})`} />
          ))}
          {strokes.map(({ way, label, lines }) => (
            <foreignObject key={keyOf(way)} {...label} aria-hidden>
              <div className={`way-label way-${way.kind}`}>
                {lines.map((line) => (
                  <UserText key={line}>{line}</UserText>
                ))}
              </div>
            </foreignObject>
          ))}
          {boxes.map(({ stop, ...box }) => (
            <foreignObject key={stop.id} {...box}>
              <StopBox stop={stop} isCentre={stop === centre} />
            </foreignObject>
          ))}
        </svg>
      </div>
      <Legend
        kinds={KINDS.filter((kind) => strokes.some(({ way }) => way.kind === kind))}
        withHeld={graph.stops.some(({ queue, exchange }) => (queue ?? exchange)?.held)}
      />
    </figure>
  );
}

const HEAD = { markerWidth: 8, markerHeight: 8, refX: 7.5, refY: 4, orient: 'auto', markerUnits: 'userSpaceOnUse' };

function iconOf({ kind, queue, exchange, front }: Stop): LucideIcon {
  if (kind === 'queue') return queue?.sink || front ? Cable : Layers;
  if (exchange?.topic) return Radio;
  return exchange?.rules.delayed || front ? Clock : Split;
}

function StopBox({ stop, isCentre }: { stop: Stop; isCentre: boolean }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const f = useFormat();
  const { kind, name, queue, exchange, front, deadEnds } = stop;
  const lane = queue ?? exchange;
  const pending = lane ?? (front === 'outlet' ? undefined : front);
  const isDeadEnd = deadEnds.length > 0;
  const Icon = iconOf(stop);
  const counts = { scheduled: pending?.scheduled, held: pending?.held, ready: queue?.ready, parked: pending?.parked };
  const shown = STATES.filter((state) => counts[state]);
  const classes = [
    'stop',
    `stop-${kind}`,
    !lane && !front && 'stop-absent',
    isDeadEnd && 'stop-dead',
    isCentre && 'stop-centre',
  ];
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
          {front ? <span>{t.upstream[kind]}</span> : !lane && (isDeadEnd ? t.missing : t.hidden)}
          {exchange && <span>{exchange.topic ? w.topic : exchange.rules.match}</span>}
          {queue?.sink && !front && <span>{t.sink}</span>}
          {queue && !queue.sink && !front && shown.length === 0 && t.nothingWaiting}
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

function Legend({ kinds, withHeld }: { kinds: Way['kind'][]; withHeld: boolean }): ReactNode {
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
        {STATES.filter((state) => withHeld || state !== 'held').map((state) => (
          <span key={state} className={`tally tally-${state}`}>
            {w[state]}
          </span>
        ))}
      </span>
    </figcaption>
  );
}
