import { X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from 'react';
import type { LaneName } from '../../../../src/client/index.ts';
import { Button, Field, isolate, Toolbar, useFormat, useParams, useText, words } from '../../kit/index.ts';
import { useLanes } from '../lane/data.ts';
import type { ListFilter } from '../message/ChangeDialog.tsx';
import { changeText } from '../message/change-text.ts';
import { choiceOf, laneOf } from '../message/lane.ts';
import { TYPING_PAUSE_MS } from '../message/typing.ts';
import { countIn, isNarrowed, NO_FILTERS } from './listing.ts';
import { text } from './text.ts';

/** The fullest. Any other is reached from its queue's or exchange's page. */
const LANES_OFFERED_MAX = 500;

function LaneFilter({ filter }: { filter: ListFilter }): ReactNode {
  const w = useText(words);
  const t = useText(changeText);
  const f = useFormat();
  const [, setParams] = useParams();
  const optionOf = (lane: LaneName | undefined): string => (lane ? JSON.stringify([lane.kind, lane.name]) : '');
  const chosen = laneOf(filter);
  const offered = (useLanes().data ?? [])
    .filter((lane) => lane.mayRead)
    .map((lane) => ({ kind: lane.kind, name: lane.name, count: countIn(lane, filter) }))
    .filter(({ count }) => count > 0)
    .sort((one, other) => other.count - one.count)
    .slice(0, LANES_OFFERED_MAX)
    .sort((one, other) => one.name.localeCompare(other.name));
  const isOffered = !chosen || offered.some((lane) => optionOf(lane) === optionOf(chosen));
  const lanes: (LaneName & { count?: number })[] = isOffered ? offered : [chosen, ...offered];
  return (
    <Field label={w.lane}>
      <select
        className="lane-filter"
        value={optionOf(chosen)}
        onChange={({ target }) => setParams({ ...choiceOf(lanes.find((lane) => optionOf(lane) === target.value)) })}
      >
        <option value="">{t.everyLane}</option>
        {(['queue', 'exchange'] as const).map((kind) => {
          const options = lanes
            .filter((lane) => lane.kind === kind)
            .map((lane) => (
              <option key={lane.name} value={optionOf(lane)}>
                {isolate(lane.name) || w.defaultExchange}
                {lane.count !== undefined && ` (${f.number(lane.count)})`}
              </option>
            ));
          return (
            options.length > 0 && (
              <optgroup key={kind} label={w[kind]}>
                {options}
              </optgroup>
            )
          );
        })}
      </select>
    </Field>
  );
}

interface DraftInputProps extends ComponentProps<'input'> {
  value: string;
  onSettle: (value: string) => void;
}

/** Shows `value`, and reports what is typed at each pause, if it is valid. */
function DraftInput({ value, onSettle, ...rest }: DraftInputProps): ReactNode {
  const [draft, setDraft] = useState(value);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => setDraft(value), [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <input
      {...rest}
      value={draft}
      onChange={({ target }) => {
        setDraft(target.value);
        clearTimeout(timer.current);
        if (target.validity.valid) timer.current = setTimeout(() => onSettle(target.value), TYPING_PAUSE_MS);
      }}
    />
  );
}

/** The URL has the instant in UTC, so that a link means the same to a colleague elsewhere. */
function TimeFilter({ label, param }: { label: string; param: 'from' | 'before' }): ReactNode {
  const f = useFormat();
  const [params, setParams] = useParams();
  const instant = params[param];
  return (
    <Field label={label}>
      <DraftInput
        className={instant ? 'time-filter' : 'time-filter unset'}
        type="datetime-local"
        step="any"
        min="1971-01-01T00:00"
        max="9999-12-31T23:59"
        value={instant ? f.time(instant).replace(' ', 'T').replace(/:00$/, '') : ''}
        onSettle={(local) =>
          setParams({ [param]: local ? new Date(local).toISOString() : undefined }, { replace: true })
        }
      />
    </Field>
  );
}

export function Filters({ filter }: { filter: ListFilter }): ReactNode {
  const t = useText(text);
  const c = useText(changeText);
  const [, setParams] = useParams();
  return (
    <Toolbar>
      <LaneFilter filter={filter} />
      <Field label={c.keyPrefix}>
        <DraftInput
          className="mono"
          type="search"
          placeholder="order:"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={filter.keyPrefix ?? ''}
          onSettle={(prefix) => setParams({ prefix: prefix || undefined }, { replace: true })}
        />
      </Field>
      <TimeFilter label={c.dueFrom} param="from" />
      <TimeFilter label={c.dueBefore} param="before" />
      {isNarrowed(filter) && (
        <Button variant="ghost" icon={X} onClick={() => setParams(NO_FILTERS)}>
          {t.clear}
        </Button>
      )}
    </Toolbar>
  );
}
