import type { ComponentProps, ReactNode } from 'react';
import type { LaneName, Topology } from '../../../../src/client/index.ts';
import { Field, Segmented, useIdentity, useText, words } from '../../kit/index.ts';
import { isBindable, useQueue, useTopology } from '../lane/data.ts';
import { binder, TextInput } from '../lane/inputs.tsx';
import { useSettled } from '../message/typing.ts';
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

function namesIn({ queues, exchanges }: Topology, kind: LaneName['kind']): string[] {
  const open = exchanges.filter(({ name, internal }) => isBindable({ name }) && !internal);
  return (kind === 'queue' ? queues : open).filter(({ may }) => may.schedule).map(({ name }) => name);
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
  // A queue that the user may not see looks missing too.
  const isCheckable = kind === 'queue' && name !== '' && rights.may('read', name);
  const isUnknown = useQueue(name, isCheckable).data === null && isCheckable;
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
          error={name !== '' && !rights.maySchedule({ kind, name }) && t.mayNotSendHere}
        >
          <TextInput required suggestions={known ?? []} {...bind('name')} />
        </Field>
        {kind === 'exchange' && (
          <Field label={t.routingKey}>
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
  return (
    <>
      <Destination value={value} onChange={onChange} />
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
            <Field label={t.group} hint={t.groupHint}>
              <TextInput {...bind('group')} />
            </Field>
            <Field label={t.ttl} hint={t.ttlHint}>
              <TextInput {...bind('ttl')} />
            </Field>
          </div>
        </div>
      </details>
    </>
  );
}
