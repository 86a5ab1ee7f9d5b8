import { Timer } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type uPlot from 'uplot';
import type { Activity as Recent } from '../../../../src/client/index.ts';
import { Card, Count, Empty, QueryState, useBrokerQuery, useFormat, useText } from '../../kit/index.ts';
import { Chart, type Token } from './Chart.tsx';
import { text } from './text.ts';

const LINES = [
  { event: 'published', color: '--scheduled-mark' },
  { event: 'released', color: '--ready-mark' },
  { event: 'delivered', color: '--leased-mark' },
  { event: 'acked', color: '--muted' },
] as const;

function lines(token: Token): uPlot.Series[] {
  return LINES.map(({ color }) => ({ stroke: token(color), width: 1.5, points: { show: false } }));
}

function Rates({ activity: { from, bucket, rates } }: { activity: Recent }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const data = useMemo((): uPlot.AlignedData => {
    const times = rates.published.map((_, index) => Date.parse(from) + (index + 1) * bucket);
    return [times, ...LINES.map(({ event }) => rates[event])];
  }, [from, bucket, rates]);
  return (
    <div className="stack">
      <dl className="rates">
        {LINES.map(({ event, color }) => (
          <div key={event}>
            <dt>
              <i className="dot" style={{ background: `var(${color})` }} />
              {t[event]}
            </dt>
            <dd className="figure">{f.number(rates[event].at(-1) ?? 0)}</dd>
          </div>
        ))}
      </dl>
      <Chart height={120} data={data} series={lines} />
    </div>
  );
}

function Lateness({ activity: { lateness } }: { activity: Recent }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  if (!lateness) return <Empty icon={Timer} title={t.noReleases} />;
  const rows = [
    [t.median, lateness.p50],
    [t.p99, lateness.p99],
    [t.max, lateness.max],
  ] as const;
  return (
    <dl className="lateness">
      {rows.map(([label, ms]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd className="figure">{ms < 1 ? `< ${f.duration(1)}` : f.duration(ms)}</dd>
        </div>
      ))}
      <div>
        <dt>{t.releases}</dt>
        <dd>
          <Count value={lateness.count} />
        </dd>
      </div>
    </dl>
  );
}

export function Activity(): ReactNode {
  const t = useText(text);
  const query = useBrokerQuery(['activity'], (tarry, signal) => tarry.activity({ signal }), { refetchMs: 2500 });
  return (
    <div className="overview-activity">
      <Card title={t.activity} description={t.activityHint}>
        <QueryState query={query}>{(activity) => <Rates activity={activity} />}</QueryState>
      </Card>
      <Card title={t.lateness} description={t.latenessHint}>
        <QueryState query={query}>{(activity) => <Lateness activity={activity} />}</QueryState>
      </Card>
    </div>
  );
}
