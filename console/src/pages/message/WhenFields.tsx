/* Choosing a due time. The broker reads what is typed, so the preview is what sending would do. */
import type { ReactNode } from 'react';
import type { When } from '../../../../src/client/index.ts';
import {
  brokerNow,
  Countdown,
  Field,
  HOUR_MS,
  Segmented,
  timezone,
  useBrokerQuery,
  useFormat,
  useText,
} from '../../kit/index.ts';
import './message.css';
import { text } from './text.ts';
import { complaintAbout, useSettled } from './typing.ts';

export interface WhenDraft {
  readonly kind: 'now' | 'delay' | 'at' | 'level';
  readonly delay: string;
  readonly at: string;
  readonly level: string;
}

export const FIRST_WHEN: WhenDraft = { kind: 'delay', delay: '30m', at: '', level: '1' };

export function whenOf({ kind, delay, at, level }: WhenDraft): When {
  if (kind === 'at') return { at, timezone };
  if (kind === 'level') return { level: Number(level) };
  return { delay: kind === 'now' ? 0 : delay };
}

interface Preview {
  readonly dueAt?: string;
  readonly complaint?: string;
}

function usePreview(draft: WhenDraft): Preview {
  const asked = useSettled(JSON.stringify(whenOf(draft)));
  const isBlank = draft.kind !== 'now' && draft[draft.kind].trim() === '';
  const { data } = useBrokerQuery(
    ['due', asked],
    async (tarry, signal): Promise<Preview> => {
      try {
        return { dueAt: await tarry.due(JSON.parse(asked), { signal }) };
      } catch (error) {
        const complaint = complaintAbout(error, 'delay', 'at', 'level', 'timezone');
        if (complaint === undefined) throw error;
        return { complaint };
      }
    },
    // A delay counts from the moment of sending, so its end moves.
    { refetchMs: draft.kind === 'at' ? false : 1000, keepPrevious: true, enabled: !isBlank },
  );
  return (!isBlank && data) || {};
}

function LevelField({ value, onChange }: { value: string; onChange: (level: string) => void }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const levels = useBrokerQuery(['delay-levels'], (tarry, signal) => tarry.delayLevels({ signal }));
  const options = (levels.data ?? []).map((ms, index) => ({ level: index + 1, ms }));
  return (
    <Field label={t.level}>
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map(({ level, ms }) => (
          <option key={level} value={level}>{`${level} · ${f.duration(ms)}`}</option>
        ))}
      </select>
    </Field>
  );
}

interface WhenFieldsProps {
  value: WhenDraft;
  onChange: (value: WhenDraft) => void;
  withNow?: boolean;
}

export function WhenFields({ value, onChange, withNow = false }: WhenFieldsProps): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const { dueAt, complaint } = usePreview(value);
  const { kind } = value;
  const kinds: WhenDraft['kind'][] = withNow ? ['delay', 'at', 'level', 'now'] : ['delay', 'at', 'level'];
  const nextHour = (): string => f.time(Math.floor(brokerNow() / HOUR_MS + 1) * HOUR_MS);
  return (
    <>
      <Segmented
        label={t.when}
        value={kind}
        onChange={(kind) => onChange({ ...value, kind, at: value.at || nextHour() })}
        options={kinds.map((each) => ({ value: each, label: t.whenKinds[each] }))}
      />
      {(kind === 'delay' || kind === 'at') && (
        <Field
          label={kind === 'at' ? t.time : t.delay}
          hint={kind === 'at' ? t.timeHint(timezone) : t.delayHint}
          error={complaint}
        >
          <input
            required
            autoComplete="off"
            value={value[kind]}
            onChange={(event) => onChange({ ...value, [kind]: event.target.value })}
          />
        </Field>
      )}
      {kind === 'level' && <LevelField value={value.level} onChange={(level) => onChange({ ...value, level })} />}
      {kind !== 'now' && (
        <section className="due-preview" aria-label={t.preview}>
          <strong className="figure">{dueAt ? f.time(dueAt) : '–'}</strong>
          <span className="spread muted">
            {timezone}
            {dueAt && kind === 'at' && <Countdown to={dueAt} />}
          </span>
          {timezone !== 'UTC' && (
            <>
              <span className="figure">{dueAt ? f.time(dueAt, { utc: true }) : '–'}</span>
              <span className="muted">UTC</span>
            </>
          )}
        </section>
      )}
    </>
  );
}
