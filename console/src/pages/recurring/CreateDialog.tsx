import { type ReactNode, useState } from 'react';
import { type Schedule, type ScheduleInput, type Tarry, TarryError } from '../../../../src/client/index.ts';
import { ActionDialog, Field, isolate, Segmented, timezone, useText, words } from '../../kit/index.ts';
import { binder, Options, TextInput } from '../lane/inputs.tsx';
import { Section } from '../message/Section.tsx';
import { PayloadFields } from '../send/PayloadFields.tsx';
import { firstPayload, payloadOf } from '../send/payload.ts';
import { text as sendText } from '../send/text.ts';
import { text } from './text.ts';

interface RuleDraft extends Record<'name' | 'cron' | 'every' | 'timezone' | 'start' | 'end', string> {
  kind: 'cron' | 'every';
  missed: Schedule['missed'];
}

const ZONES = Intl.supportedValuesOf('timeZone');

const FIRST_RULE: RuleDraft = {
  name: '',
  kind: 'cron',
  cron: '0 9 * * *',
  every: '1h',
  timezone,
  start: '',
  end: '',
  missed: 'all',
};

function ruleOf(draft: RuleDraft): Omit<ScheduleInput, 'message'> {
  const { kind, timezone, start, end, missed } = draft;
  return { [kind]: draft[kind], timezone, start: start || undefined, end: end || undefined, missed };
}

/** A put would replace a schedule of that name without a word. */
async function isTaken(tarry: Tarry, name: string): Promise<boolean> {
  try {
    await tarry.schedules.get(name);
    return true;
  } catch (error) {
    if (!(error instanceof TarryError)) throw error;
    if (error.code === 'not-found') return false;
    if (error.code === 'access-refused') return true;
    throw error;
  }
}

function RuleFields({ value, onChange }: { value: RuleDraft; onChange: (value: RuleDraft) => void }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const bind = binder(value, onChange);
  const { kind } = value;
  return (
    <>
      <Field label={w.name}>
        <TextInput required {...bind('name')} />
      </Field>
      <Segmented
        label={t.repeats}
        value={kind}
        onChange={(kind) => onChange({ ...value, kind })}
        options={(['cron', 'every'] as const).map((each) => ({ value: each, label: t.kinds[each] }))}
      />
      <div className="grid-2">
        <Field label={kind === 'cron' ? t.cron : t.interval} hint={kind === 'cron' ? t.cronHint : t.intervalHint}>
          <TextInput required className="mono" {...bind(kind)} />
        </Field>
        <Field label={t.timezone}>
          <TextInput required suggestions={ZONES} {...bind('timezone')} />
        </Field>
      </div>
      <details className="more-fields">
        <summary>{t.bounds}</summary>
        <div className="stack">
          <div className="grid-2">
            <Field label={t.startField}>
              <TextInput type="datetime-local" {...bind('start')} />
            </Field>
            <Field label={t.endField}>
              <TextInput type="datetime-local" {...bind('end')} />
            </Field>
          </div>
          <Field label={t.missed}>
            <select
              value={value.missed}
              onChange={({ target }) => onChange({ ...value, missed: target.value as RuleDraft['missed'] })}
            >
              <Options labels={t.missedKinds} />
            </select>
          </Field>
        </div>
      </details>
    </>
  );
}

export function CreateDialog({
  onClose,
  onCreated,
}: {
  onClose: () => void;
  onCreated: (name: string) => void;
}): ReactNode {
  const t = useText(text);
  const s = useText(sendText);
  const w = useText(words);
  const [rule, setRule] = useState(FIRST_RULE);
  const [payload, setPayload] = useState(() => firstPayload());
  const create = async (tarry: Tarry): Promise<Schedule> => {
    const message = payloadOf(payload, s.badHeaders);
    if (await isTaken(tarry, rule.name)) throw new Error(t.taken);
    return tarry.schedules.put(rule.name, { ...ruleOf(rule), message });
  };
  return (
    <ActionDialog
      title={t.create}
      submitLabel={w.create}
      act={create}
      done={({ name }) => t.created(isolate(name))}
      onDone={({ name }) => onCreated(name)}
      onClose={onClose}
    >
      <RuleFields value={rule} onChange={setRule} />
      <Section title={s.message}>
        <PayloadFields value={payload} onChange={setPayload} rows={2} />
      </Section>
    </ActionDialog>
  );
}
