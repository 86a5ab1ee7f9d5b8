import { Inbox, Shuffle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { LaneName } from '../../../../src/client/index.ts';
import { Link, UserText, useText, words } from '../../kit/index.ts';
import './message.css';

export function Lane({ lane: { kind, name }, linked = false }: { lane: LaneName; linked?: boolean }): ReactNode {
  const w = useText(words);
  const Icon = kind === 'queue' ? Inbox : Shuffle;
  const label = <UserText>{name || w.defaultExchange}</UserText>;
  return (
    <span className="lane-name">
      <Icon role="img" aria-label={w[kind]}>
        <title>{w[kind]}</title>
      </Icon>
      {linked ? (
        <Link to={`/${kind}s`} params={{ name }}>
          {label}
        </Link>
      ) : (
        label
      )}
    </span>
  );
}
