import type { ReactNode } from 'react';
import { Empty, Table, UserText, useFormat, useParams, useText } from '../../kit/index.ts';
import { LaneLink } from '../lane/LaneLink.tsx';
import { keyOf, type Stop, type Way } from './graph.ts';
import { text } from './text.ts';

/** All that the picture says, in words. */
export function Ways({ ways }: { ways: Way[] }): ReactNode {
  const t = useText(text);
  if (ways.length === 0) return <Empty title={t.noWays} />;
  return (
    <Table
      label={t.pictureLabel}
      rows={ways}
      rowKey={keyOf}
      columns={[
        { id: 'from', header: t.from, wide: true, cell: ({ from }) => <StopLink stop={from} /> },
        { id: 'how', header: t.how, cell: (way) => <How way={way} /> },
        { id: 'to', header: t.to, wide: true, cell: ({ to }) => <StopLink stop={to} /> },
      ]}
    />
  );
}

export function StopLink({ stop }: { stop: Stop }): ReactNode {
  const [{ view }] = useParams();
  return <LaneLink lane={stop} to="/topology" params={{ view }} withIcon />;
}

const KEYS_MAX = 20;

function How({ way }: { way: Way }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const keys = 'keys' in way ? way.keys : 'key' in way && way.key !== undefined ? [way.key] : [];
  return (
    <div className="prose-cell">
      <div className="narrow-only">
        <StopLink stop={way.from} /> → <StopLink stop={way.to} />
      </div>
      {way.kind === 'ttl' && t.sentences.ttl(f.duration(way.ttlMs))}
      {way.kind === 'retry' && t.sentences.retry(way.delaysMs.map((ms) => f.duration(ms)).join(' · '))}
      {way.kind !== 'ttl' && way.kind !== 'retry' && t.sentences[way.kind]}
      {keys.length > 0 && (
        <div className="muted">
          <UserText mono wrap>
            {keys
              .slice(0, KEYS_MAX)
              .map((key) => key || t.emptyKey)
              .join(', ')}
          </UserText>
          {keys.length > KEYS_MAX && ` ${t.more(f.number(keys.length - KEYS_MAX))}`}
        </div>
      )}
    </div>
  );
}
