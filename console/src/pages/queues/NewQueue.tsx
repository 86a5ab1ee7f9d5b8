import { type ReactNode, useState } from 'react';
import type { Headers, QueueRules, Topology } from '../../../../src/client/index.ts';
import { Field, Notice, useText } from '../../kit/index.ts';
import { isBindable } from '../lane/data.ts';
import { DurationField, Options, TextInput } from '../lane/inputs.tsx';
import { NamedDialog } from '../lane/NamedDialog.tsx';
import { laneText } from '../lane/text.ts';
import { text } from './text.ts';

interface Draft {
  ttlMs: number | undefined;
  retryDelays: string;
  lengthMax: string;
  overflow: QueueRules['overflow'];
  deadLetters: 'none' | 'queue' | 'exchange';
  target: string;
  routingKey: string;
}

const BLANK: Draft = {
  ttlMs: undefined,
  retryDelays: '',
  lengthMax: '',
  overflow: 'drop-head',
  deadLetters: 'none',
  target: '',
  routingKey: '',
};

/** Only what was asked for, since a client that declares the queue too must repeat each one. */
function argumentsOf({ ttlMs, retryDelays, lengthMax, overflow, deadLetters, target, routingKey }: Draft): Headers {
  return {
    ...(ttlMs !== undefined && { 'x-message-ttl': ttlMs }),
    ...(retryDelays.trim() !== '' && { 'x-retry-delays': retryDelays.trim() }),
    ...(lengthMax !== '' && { 'x-max-length': Number(lengthMax) }),
    ...(lengthMax !== '' && overflow !== 'drop-head' && { 'x-overflow': overflow }),
    ...(deadLetters === 'queue' && { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': target }),
    ...(deadLetters === 'exchange' && { 'x-dead-letter-exchange': target }),
    ...(deadLetters === 'exchange' && routingKey !== '' && { 'x-dead-letter-routing-key': routingKey }),
  };
}

export function NewQueue({ topology, onClose }: { topology: Topology | undefined; onClose: () => void }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const [draft, setDraft] = useState(BLANK);
  const change = (part: Partial<Draft>): void => setDraft({ ...draft, ...part });
  return (
    <NamedDialog
      title={t.create}
      taken={topology?.queues}
      put={(tarry, name) => tarry.queues.declare(name, { arguments: argumentsOf(draft) })}
      onClose={onClose}
    >
      <DurationField label={t.ttl} hint={t.ttlHint} onChange={(ttlMs) => change({ ttlMs })} />
      <Field label={t.retryDelays} hint={t.retryHint}>
        <TextInput
          placeholder={l.optional}
          value={draft.retryDelays}
          onChange={(retryDelays) => change({ retryDelays })}
        />
      </Field>
      <div className="field-pair">
        <Field label={t.lengthMax}>
          <TextInput
            type="number"
            min={0}
            placeholder={l.optional}
            value={draft.lengthMax}
            onChange={(lengthMax) => change({ lengthMax })}
          />
        </Field>
        <Field label={t.overflow}>
          <select
            disabled={draft.lengthMax === ''}
            value={draft.overflow}
            onChange={(event) => change({ overflow: event.target.value as Draft['overflow'] })}
          >
            <Options labels={t.overflows} />
          </select>
        </Field>
      </div>
      <DeadLetterFields draft={draft} change={change} topology={topology} />
    </NamedDialog>
  );
}

function DeadLetterFields({
  draft,
  change,
  topology,
}: {
  draft: Draft;
  change: (part: Partial<Draft>) => void;
  topology: Topology | undefined;
}): ReactNode {
  const t = useText(text);
  const { deadLetters, target } = draft;
  const known = (deadLetters === 'queue' ? topology?.queues : topology?.exchanges.filter(isBindable))?.map(
    ({ name }) => name,
  );
  return (
    <>
      <Field label={t.deadLetters} hint={t.deadLetterHint}>
        <select
          value={deadLetters}
          onChange={(event) => change({ deadLetters: event.target.value as Draft['deadLetters'], target: '' })}
        >
          <Options labels={t.deadLettersGo} />
        </select>
      </Field>
      {deadLetters === 'none' ? (
        (draft.ttlMs !== undefined || draft.retryDelays !== '') && <Notice tone="warning">{t.vanishes}</Notice>
      ) : (
        <Field
          label={deadLetters === 'queue' ? t.deadLetterQueue : t.deadLetterExchange}
          hint={target !== '' && known?.includes(target) === false && t.notYet}
        >
          <TextInput required value={target} suggestions={known} onChange={(name) => change({ target: name })} />
        </Field>
      )}
      {deadLetters === 'exchange' && (
        <Field label={t.deadLetterKey}>
          <TextInput
            placeholder={t.ownKey}
            value={draft.routingKey}
            onChange={(routingKey) => change({ routingKey })}
          />
        </Field>
      )}
    </>
  );
}
