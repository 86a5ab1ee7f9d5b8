import type { ReactNode } from 'react';
import { Badge, Count, Link, useParams, useText } from '../../kit/index.ts';
import { useReasons } from '../message/reasons.ts';
import './parked.css';
import { text } from './text.ts';

/** The commonest comes first. Each narrows the list below to itself, and back again. */
export function Reasons({ counts }: { counts: Iterable<readonly [code: string, count: number]> }): ReactNode {
  const t = useText(text);
  const reasonOf = useReasons();
  const [params] = useParams();
  const sums = new Map<string, number>();
  for (const [code, count] of counts) sums.set(code, (sums.get(code) ?? 0) + count);
  if (sums.size === 0) return null;
  return (
    <ul className="reasons" aria-label={t.reasons}>
      {[...sums]
        .sort(([, one], [, other]) => other - one)
        .map(([code, count]) => {
          const { title, cause, remedy } = reasonOf(code);
          const isChosen = code === params.reason;
          return (
            <li key={code} className="card">
              <div className="row">
                <Link
                  to="/parked"
                  params={{ ...params, reason: isChosen ? undefined : code }}
                  aria-current={isChosen || undefined}
                >
                  {title}
                </Link>
                <Badge tone="parked">
                  <Count value={count} />
                </Badge>
              </div>
              <p className="muted">{cause}</p>
              <p>{remedy}</p>
            </li>
          );
        })}
    </ul>
  );
}
