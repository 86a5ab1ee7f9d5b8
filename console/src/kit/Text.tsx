import type { ReactNode } from 'react';
import { useNow } from './clock.ts';
import { timezone, useFormat } from './format.ts';
import { useText } from './preferences.ts';
import { words } from './words.ts';

/** Controls, and what is invisible or reorders its neighbours. Joiners stay, since emoji and some scripts need them. */
const HIDDEN = /[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff]/gu;
const LINE_CHARS_MAX = 500;

export function visible(text: string, { keepLines = false } = {}): string {
  return text.replace(HIDDEN, (char) =>
    keepLines && '\n\t'.includes(char) ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function oneLine(text: string): string {
  return visible(text.length > LINE_CHARS_MAX ? `${text.slice(0, LINE_CHARS_MAX)}…` : text);
}

/** For a user's text inside one of our sentences. What may run from right to left is fenced in. */
export function isolate(text: string): string {
  const line = oneLine(text);
  return /[\u0590-\u08ff\ufb1d-\ufefc\u{10800}-\u{1efff}]/u.test(line) ? `\u2068${line}\u2069` : line;
}

export function UserText({ children, mono, wrap }: { children: string; mono?: boolean; wrap?: boolean }): ReactNode {
  const text = wrap ? visible(children, { keepLines: true }) : oneLine(children);
  return (
    <bdi
      className={`${wrap ? 'user-block' : 'user-line'}${mono ? ' mono' : ''}`}
      title={!wrap && text.length > 20 ? text : undefined}
    >
      {text}
    </bdi>
  );
}

export function Time({ value, ms = false }: { value: string | number; ms?: boolean }): ReactNode {
  const f = useFormat();
  const utc = f.time(value, { utc: true, ms: true });
  return (
    <time className="figure" dateTime={`${utc}Z`} title={`${f.time(value, { ms: true })} ${timezone}\n${utc} UTC`}>
      {f.time(value, { ms })}
    </time>
  );
}

/** A list is some seconds old, so what fell due since then has most likely gone, and is not late. */
const OVERDUE_MS_MIN = 10_000;

export function Countdown({ to }: { to: string | number }): ReactNode {
  const w = useText(words);
  const f = useFormat();
  const leftMs = Math.ceil((new Date(to).getTime() - useNow()) / 1000) * 1000;
  if (leftMs > 0) return <span className="figure">{w.dueIn(f.duration(leftMs))}</span>;
  if (-leftMs < OVERDUE_MS_MIN) return <span className="figure">{w.dueNow}</span>;
  return <span className="figure overdue">{w.overdue(f.duration(leftMs))}</span>;
}

export function Count({ value }: { value: number }): ReactNode {
  return <span className={value === 0 ? 'figure muted' : 'figure'}>{useFormat().number(value)}</span>;
}

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';
export type StateTone = 'scheduled' | 'held' | 'ready' | 'leased' | 'parked';

export function Badge({ tone = 'neutral', children }: { tone?: Tone | StateTone; children: ReactNode }): ReactNode {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}
