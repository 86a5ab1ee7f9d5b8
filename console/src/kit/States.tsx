import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, CloudOff, Inbox, Info, Lock, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { TarryError } from '../../../src/client/index.ts';
import { Button } from './Button.tsx';
import { isUnreachable } from './connection.ts';
import { language, useText } from './preferences.ts';
import { type Tone, visible } from './Text.tsx';
import { words } from './words.ts';

/** The broker's own words are in English, and may quote a user's text. */
export function describeError(error: unknown): string {
  const w = words[language.get()];
  if (error instanceof TarryError && isUnreachable(error)) return error.outcomeUnknown ? w.outcomeUnknown : w.away;
  return visible(error instanceof Error ? error.message : String(error));
}

const ICONS = { neutral: Info, accent: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  tone?: Tone;
  title?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone = 'neutral', title, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : undefined}>
      <Icon aria-hidden />
      <div>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: unknown }): ReactNode {
  const w = useText(words);
  if (!error) return null;
  return (
    <Notice tone="danger" title={w.failed}>
      {describeError(error)}
    </Notice>
  );
}

interface EmptyProps {
  title: ReactNode;
  icon?: LucideIcon;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
      {action && <div className="row empty-action">{action}</div>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status">
      <span className="sr-only">{useText(words).loading}</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function LoadFailure({ error, onRetry }: { error: unknown; onRetry: () => void }): ReactNode {
  const w = useText(words);
  const isRefused = error instanceof TarryError && error.code === 'access-refused';
  const icon = isUnreachable(error) ? CloudOff : CircleAlert;
  return (
    <Empty
      icon={isRefused ? Lock : icon}
      title={isRefused ? w.refused : w.loadFailed}
      action={!isRefused && <Button onClick={onRetry}>{w.tryAgain}</Button>}
    >
      {describeError(error)}
    </Empty>
  );
}

interface QueryStateProps<T> {
  query: UseQueryResult<T>;
  isEmpty?: (data: T) => boolean;
  empty?: ReactNode;
  children: (data: T) => ReactNode;
}

/** While the broker is away, what was loaded stays, under the frame's banner. */
export function QueryState<T>({ query, isEmpty, empty, children }: QueryStateProps<T>): ReactNode {
  const { data, error } = query;
  if (error && (data === undefined || !isUnreachable(error)))
    return <LoadFailure error={error} onRetry={() => void query.refetch()} />;
  if (data === undefined) return <Loading />;
  return isEmpty?.(data) ? empty : children(data);
}
