import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PendingMessage } from '../../../../src/client/index.ts';
import { Button, IconButton, timezone, useText } from '../../kit/index.ts';
import { useLanes } from '../lane/data.ts';
import { ChangeButtons, ChangeChosen, ChangeMatching, type ListFilter } from '../message/ChangeDialog.tsx';
import { isBulk, VERBS, type Verb } from '../message/change.ts';
import { changeText } from '../message/change-text.ts';
import { knownCount, lanesIn } from './listing.ts';
import type { Selection } from './selection.ts';
import { text } from './text.ts';

interface ListBarProps {
  filter: ListFilter;
  selection: Selection;
  /** How many there are, if the list has only this page. */
  wholeCount: number | undefined;
}

/** Says what the list holds, or what is selected and what can be done with it. */
export function ListBar({ filter, selection, wholeCount }: ListBarProps): ReactNode {
  const t = useText(text);
  const c = useText(changeText);
  const [change, setChange] = useState<{ verb: Verb; messages: readonly PendingMessage[] | 'all' }>();
  const allLanes = useLanes().data;
  const lanes = lanesIn(allLanes ?? [], filter).filter(({ mayRead }) => mayRead);
  const count = wholeCount ?? (allLanes && knownCount(lanes, filter));
  const { isAll, messages, select } = selection;
  const isSelecting = isAll || messages.length > 0;
  const onClose = (): void => setChange(undefined);
  const onDone = (): void => {
    onClose();
    select('none');
  };
  return (
    <>
      {count !== 0 && (
        <div className={isSelecting ? 'list-bar selecting' : 'list-bar'}>
          <strong>
            {isSelecting && (isAll ? t.allSelected : t.selected(messages.length))}
            {!isSelecting && (count === undefined ? t.matching : c.messages(count))}
          </strong>
          {!isSelecting && (
            <span className="list-order muted">
              {filter.keyPrefix ? t.byKey : t.byDueTime} · {timezone}
            </span>
          )}
          {isSelecting && !isAll && <IconButton icon={X} label={t.unselect} onClick={() => select('none')} />}
          <div className="row">
            {(isAll || (VERBS[filter.state].every(isBulk) && lanes.some(({ mayChange }) => mayChange))) && (
              <Button size="small" variant="ghost" onClick={() => select(isAll ? 'none' : 'all')}>
                {isAll ? t.unselect : t.selectAll}
              </Button>
            )}
            {isSelecting && (
              <ChangeButtons
                state={filter.state}
                onChoose={(verb) => setChange({ verb, messages: isAll ? 'all' : messages })}
              />
            )}
          </div>
        </div>
      )}
      {change?.messages === 'all' && isBulk(change.verb) && (
        <ChangeMatching
          verb={change.verb}
          filter={filter}
          hasUnresolved={
            (filter.reason ?? 'unresolved') === 'unresolved' &&
            lanes.some(({ parkedByReason }) => parkedByReason.unresolved)
          }
          passesOver={lanes.some(({ mayChange }) => !mayChange)}
          onClose={onClose}
          onDone={onDone}
        />
      )}
      {change && change.messages !== 'all' && (
        <ChangeChosen verb={change.verb} messages={change.messages} onClose={onClose} onDone={onDone} />
      )}
    </>
  );
}
