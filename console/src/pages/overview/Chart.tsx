import 'uplot/dist/uPlot.min.css';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import uPlot from 'uplot';
import { DAY_MS, type Format, MINUTE_MS, useFormat } from '../../kit/index.ts';
import { shownTheme } from '../../kit/preferences.ts';
import { useStore } from '../../kit/store.ts';

/** The value of a token of the theme, such as `--accent`, since a canvas knows no CSS. */
export type Token = (name: string) => string;

interface ChartProps {
  height: number;
  /** The first row is epoch milliseconds. */
  data: uPlot.AlignedData;
  /** Must be the same function at each render. */
  series: (token: Token) => uPlot.Series[];
  /** Lies over the plot, without its axes. */
  children?: ReactNode;
}

/** Pixels around the plot. The axes are at the bottom and the left. */
const MARGIN = { top: 8, right: 22, bottom: 26, left: 44 };
const TIME_STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 4, 5, 10, 20].map((days) => days * DAY_MS),
];
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

function axesOf(token: Token, f: Format): uPlot.Axis[] {
  const common = { stroke: token('--muted'), font: `11px ${token('--sans')}`, ticks: { show: false } };
  const day = new Intl.DateTimeFormat(f.locale, { month: 'short', day: 'numeric' });
  const label = (ms: number, stepMs: number): string => {
    const time = f.time(ms).slice(11);
    if (stepMs >= DAY_MS || time === '00:00:00') return day.format(ms);
    return time.slice(0, 5);
  };
  return [
    {
      ...common,
      size: MARGIN.bottom,
      gap: 9,
      space: (_plot, _axis, _min, _max, width) => Math.max(44, width / 13),
      incrs: TIME_STEPS_MS,
      grid: { show: false },
      values: (_plot, ticks, _axis, _space, stepMs) => ticks.map((ms) => label(ms, stepMs)),
    },
    {
      ...common,
      size: MARGIN.left,
      gap: 8,
      space: 30,
      incrs: WHOLE_STEPS,
      grid: { stroke: token('--border'), width: 1 },
      values: (_plot, ticks) => ticks.map((value) => f.compact(value)),
    },
  ];
}

export function Chart({ height, data, series, children }: ChartProps): ReactNode {
  const f = useFormat();
  const theme = useStore(shownTheme);
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const latestData = useEffectEvent(() => data);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the tokens change with the theme
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const token: Token = (name) => getComputedStyle(element).getPropertyValue(name);
    const options: uPlot.Options = {
      width: element.clientWidth,
      height,
      ms: 1,
      padding: [MARGIN.top, MARGIN.right, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.1)] } },
      axes: axesOf(token, f),
      series: [{}, ...series(token)],
    };
    const made = new uPlot(options, latestData(), element);
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [height, series, f, theme]);
  useEffect(() => plot.current?.setData(data), [data]);
  return (
    <div className="chart">
      <div ref={holder} className="chart-canvas" style={{ height }} />
      <div className="chart-over" style={MARGIN}>
        {children}
      </div>
    </div>
  );
}
