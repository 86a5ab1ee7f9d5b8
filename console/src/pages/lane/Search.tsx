/* A filter that lives in the URL, as `q`. */
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, Empty, useParams, useText } from '../../kit/index.ts';
import { laneText } from './text.ts';
import './lane.css';

export function Search({ label }: { label?: string }): ReactNode {
  const l = useText(laneText);
  const [{ q = '' }, setParams] = useParams();
  return (
    <input
      type="search"
      className="name-filter"
      aria-label={label ?? l.filter}
      placeholder={label ?? l.filter}
      spellCheck={false}
      value={q}
      onChange={(event) => setParams({ q: event.target.value || undefined }, { replace: true })}
    />
  );
}

export function NoMatch(): ReactNode {
  const l = useText(laneText);
  const [, setParams] = useParams();
  const action = <Button onClick={() => setParams({ q: undefined })}>{l.clearFilter}</Button>;
  return <Empty icon={SearchX} title={l.noMatch} action={action} />;
}
