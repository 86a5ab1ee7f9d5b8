import { type ChangeEvent, type ReactNode, useId } from 'react';
import { Field, Segmented, useBrokerQuery, useIdentity, useText, words } from '../../kit/index.ts';
import { maySchedule } from '../message/lane.ts';
import { useSettled } from '../message/typing.ts';
import type { PayloadDraft } from './payload.ts';
import './send.css';
import { text } from './text.ts';

interface PayloadFieldsProps {
  value: PayloadDraft;
  onChange: (value: PayloadDraft) => void;
}

interface Bound {
  value: string;
  spellCheck: false;
  autoComplete: 'off';
  autoCapitalize: 'off';
  onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => void;
}

/** Gives the props of the input for each text of a draft. */
export function binder<Draft extends Record<keyof Draft, string>>(
  draft: Draft,
  onChange: (draft: Draft) => void,
): (name: keyof Draft) => Bound {
  return (name) => ({
    value: draft[name],
    spellCheck: false,
    autoComplete: 'off',
    autoCapitalize: 'off',
    onChange: ({ target }) => onChange({ ...draft, [name]: target.value }),
  });
}

const SUGGESTED_MAX = 50;

function Destination({ value, onChange }: PayloadFieldsProps): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const rights = useIdentity();
  const listId = useId();
  const bind = binder(value, onChange);
  const { kind } = value;
  const name = useSettled(value.name);
  const { data: known } = useBrokerQuery(
    ['destinations'],
    async (tarry, signal) => {
      const { queues, exchanges } = await tarry.topology({ signal });
      // Neither the default exchange nor the one that cancels is a place to send to.
      const open = exchanges.filter(({ name, internal }) => name !== '' && name !== 'tarry.cancel' && !internal);
      const namesOf = (all: typeof queues | typeof open): string[] =>
        all.filter(({ may }) => may.schedule).map(({ name }) => name);
      return { queue: namesOf(queues), exchange: namesOf(open) };
    },
    { refetchMs: 30_000 },
  );
  const suggested = (known?.[kind] ?? []).filter((each) => each.includes(value.name));
  const isUnknown = kind === 'queue' && name !== '' && known && !known.queue.includes(name);
  return (
    <>
      <Segmented
        label={t.sendTo}
        value={kind}
        onChange={(kind) => onChange({ ...value, kind })}
        options={[
          { value: 'queue', label: w.queue },
          { value: 'exchange', label: w.exchange },
        ]}
      />
      <div className={kind === 'exchange' ? 'grid-2' : undefined}>
        <Field
          label={t[`${kind}Name`]}
          hint={isUnknown && t.noSuchQueue}
          error={name !== '' && !maySchedule(rights, { kind, name }) && t.mayNotSendHere}
        >
          <input required list={listId} {...bind('name')} />
        </Field>
        {kind === 'exchange' && (
          <Field label={t.routingKey}>
            <input {...bind('routingKey')} />
          </Field>
        )}
      </div>
      <datalist id={listId}>
        {suggested.slice(0, SUGGESTED_MAX).map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </>
  );
}

export function PayloadFields({ value, onChange, rows }: PayloadFieldsProps & { rows: number }): ReactNode {
  const t = useText(text);
  const bind = binder(value, onChange);
  return (
    <>
      <Destination value={value} onChange={onChange} />
      <Field label={t.body}>
        <textarea className="mono" rows={rows} {...bind('body')} />
      </Field>
      <details className="more-fields">
        <summary>{t.more}</summary>
        <div className="stack">
          <Field label={t.headers} hint={t.headersHint}>
            <textarea className="mono" rows={3} placeholder={'{"region": "eu"}'} {...bind('headers')} />
          </Field>
          <div className="grid-2">
            <Field label={t.contentType}>
              <input placeholder="application/json" {...bind('contentType')} />
            </Field>
            <Field label={t.priority}>
              <input type="number" min={0} max={255} {...bind('priority')} />
            </Field>
            <Field label={t.group} hint={t.groupHint}>
              <input {...bind('group')} />
            </Field>
            <Field label={t.ttl} hint={t.ttlHint}>
              <input {...bind('ttl')} />
            </Field>
          </div>
        </div>
      </details>
    </>
  );
}
