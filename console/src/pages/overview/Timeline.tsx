import { type ReactNode, useMemo } from 'react';
import uPlot from 'uplot';
import type { Timeline as Counts } from '../../../../src/client/index.ts';
import {
  brokerNow,
  Card,
  MINUTE_MS,
  navigate,
  QueryState,
  Segmented,
  timezone,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useParams,
  useText,
} from '../../kit/index.ts';
import { Brush, type Span } from './Brush.tsx';
import { Chart, type Token } from './Chart.tsx';
import { text } from './text.ts';

const RANGES = {
  hour: { bucket: MINUTE_MS, buckets: 60 },
  day: { bucket: 15 * MINUTE_MS, buckets: 96 },
  month: { bucket: 720 * MINUTE_MS, buckets: 80 },
};
const RANGE_NAMES = ['hour', 'day', 'month'] as const;

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

/** Buckets begin at round times of the user's day, so they stay put from one refresh to the next. */
function startOfBucket(bucketMs: number): number {
  const now = brokerNow();
  return now - ((now - new Date(now).getTimezoneOffset() * MINUTE_MS) % bucketMs);
}

function bars(token: Token): uPlot.Series[] {
  const paths = uPlot.paths.bars?.({ align: 1, size: [0.82, Number.POSITIVE_INFINITY], radius: [0.15, 0] });
  return [{ fill: token('--scheduled'), width: 0, paths, points: { show: false } }];
}

function Bars({ timeline: { from, bucket, counts } }: { timeline: Counts }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const mayList = useIdentity().may('read');
  const start = Date.parse(from);
  const data = useMemo((): uPlot.AlignedData => {
    // Beside a burst of a million, a single message would have no height at all.
    const least = Math.max(...counts) / 80;
    const heights = counts.map((count) => (count === 0 ? null : Math.max(count, least)));
    // Each bar begins at its time, and one more point marks where the last ends.
    const points = [...heights, null];
    return [points.map((_, index) => start + index * bucket), points];
  }, [start, bucket, counts]);
  const timesOf = ({ first, last }: Span): [number, number] => [start + first * bucket, start + (last + 1) * bucket];
  const describe = (span: Span): [string, string] => {
    const [begin, end] = timesOf(span);
    const count = sum(counts.slice(span.first, span.last + 1));
    const isOneDay = f.time(begin).slice(0, 10) === f.time(end).slice(0, 10);
    return [
      `${f.time(begin).slice(0, 16)} – ${f.time(end).slice(isOneDay ? 11 : 5, 16)}`,
      t.messages(count, f.number(count)),
    ];
  };
  const list = (span: Span): void => {
    const [from, before] = timesOf(span).map((ms) => new Date(ms).toISOString());
    navigate('/scheduled', { from, before });
  };
  return (
    <>
      <Chart height={210} data={data} series={bars}>
        {sum(counts) === 0 ? (
          <p className="chart-empty muted">{t.nothingDue}</p>
        ) : (
          <Brush label={t.timeline} buckets={counts.length} describe={describe} onChoose={mayList ? list : undefined} />
        )}
      </Chart>
      <div className="spread muted small">
        {mayList && <span className="drag-hint">{t.dragHint}</span>}
        {mayList && <span className="keys-hint">{t.keysHint}</span>}
        <span>{timezone}</span>
      </div>
    </>
  );
}

export function Timeline(): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [params, setParams] = useParams();
  const range = RANGE_NAMES.find((name) => name === params.range) ?? 'day';
  const query = useBrokerQuery(
    ['timeline', range],
    (tarry, signal) => tarry.timeline({ ...RANGES[range], from: startOfBucket(RANGES[range].bucket) }, { signal }),
    { keepPrevious: true },
  );
  const total = query.data && !query.isPlaceholderData ? sum(query.data.counts) : undefined;
  return (
    <Card
      title={t.timeline}
      description={total === undefined ? '\u00a0' : t.total(total, f.number(total), t[range])}
      actions={
        <Segmented
          label={t.range}
          value={range}
          onChange={(chosen) => setParams({ range: chosen }, { replace: true })}
          options={RANGE_NAMES.map((value) => ({ value, label: t[value] }))}
        />
      }
    >
      <QueryState query={query}>{(timeline) => <Bars timeline={timeline} />}</QueryState>
    </Card>
  );
}
