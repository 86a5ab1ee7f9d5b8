import type { ComponentProps, ReactNode } from 'react';
import type { Topology } from '../../../../src/client/index.ts';
import { Field, Segmented, useIdentity, useText, words } from '../../kit/index.ts';
import { isBindable, useQueue, useTopic, useTopology } from '../lane/data.ts';
import { binder, TextInput } from '../lane/inputs.tsx';
import { useSettled } from '../message/typing.ts';
import { text as topicText } from '../topics/text.ts';
import type { PayloadDraft } from './payload.ts';
import './send.css';
import { text } from './text.ts';

interface PayloadFieldsProps {
  value: PayloadDraft;
  onChange: (value: PayloadDraft) => void;
}

interface TextAreaProps extends Omit<ComponentProps<'textarea'>, 'onChange'> {
  onChange: (value: string) => void;
}

function TextArea({ onChange, ...rest }: TextAreaProps): ReactNode {
  return (
    <textarea
      className="mono"
      spellCheck={false}
      autoCapitalize="off"
      onChange={({ target }) => onChange(target.value)}
      {...rest}
    />
  );
}

function namesIn({ queues, exchanges }: Topology, kind: PayloadDraft['kind']): string[] {
  const open = exchanges.filter(
    ({ name, internal, topic }) => isBindable({ name }) && !internal && (topic || kind !== 'topic'),
  );
  return (kind === 'queue' ? queues : open).filter(({ may }) => may.schedule).map(({ name }) => name);
}

/** What the broker knows of the queue or topic, if that bears on sending to it. */
function useHint(kind: PayloadDraft['kind'], name: string): string | undefined {
  const t = useText(text);
  const { typeHints } = useText(topicText);
  // One that the user may not see looks missing too.
  const isCheckable = useIdentity().may('read', name) && name !== '';
  const queue = useQueue(name, isCheckable && kind === 'queue').data;
  const topic = useTopic(name, isCheckable && kind === 'topic').data;
  if (!isCheckable) return undefined;
  if (kind === 'queue' && queue === null) return t.noSuchQueue;
  if (kind === 'topic' && topic !== undefined) return topic ? typeHints[topic.type] : t.noSuchTopic;
  return undefined;
}

function Destination({ value, onChange }: PayloadFieldsProps): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const rights = useIdentity();
  const bind = binder(value, onChange);
  const { kind } = value;
  const name = useSettled(value.name);
  const topology = useTopology({ isAside: true }).data;
  const known = topology && namesIn(topology, kind);
  const hint = useHint(kind, name);
  const lane = { kind: kind === 'queue' ? kind : 'exchange', name } as const;
  return (
    <>
      <Segmented
        label={t.sendTo}
        value={kind}
        onChange={(kind) => onChange({ ...value, kind })}
        options={(['queue', 'exchange', 'topic'] as const).map((each) => ({ value: each, label: w[each] }))}
      />
      <div className={kind === 'queue' ? undefined : 'grid-2'}>
        <Field
          label={t[`${kind}Name`]}
          hint={hint}
          error={name !== '' && !rights.maySchedule(lane) && t.mayNotSendHere}
        >
          <TextInput required suggestions={known ?? []} {...bind('name')} />
        </Field>
        {kind !== 'queue' && (
          <Field label={kind === 'topic' ? w.tag : t.routingKey}>
            <TextInput {...bind('routingKey')} />
          </Field>
        )}
      </div>
    </>
  );
}

export function PayloadFields({ value, onChange, rows }: PayloadFieldsProps & { rows: number }): ReactNode {
  const t = useText(text);
  const bind = binder(value, onChange);
  const group = (
    <Field label={t.group} hint={t.groupHint}>
      <TextInput {...bind('group')} />
    </Field>
  );
  return (
    <>
      <Destination value={value} onChange={onChange} />
      {/* An ordered topic takes nothing without it, so it is not folded away. */}
      {value.kind === 'topic' && group}
      <Field label={t.body}>
        <TextArea rows={rows} {...bind('body')} />
      </Field>
      <details className="more-fields">
        <summary>{t.more}</summary>
        <div className="stack">
          <Field label={t.headers} hint={t.headersHint}>
            <TextArea rows={3} placeholder={'{"region": "eu"}'} {...bind('headers')} />
          </Field>
          <div className="grid-2">
            <Field label={t.contentType}>
              <TextInput placeholder="application/json" {...bind('contentType')} />
            </Field>
            <Field label={t.priority}>
              <TextInput type="number" min={0} max={255} {...bind('priority')} />
            </Field>
            {value.kind !== 'topic' && group}
            <Field label={t.ttl} hint={t.ttlHint}>
              <TextInput {...bind('ttl')} />
            </Field>
          </div>
        </div>
      </details>
    </>
  );
}
