import { ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Policy } from '../../../../src/client/index.ts';
import {
  Empty,
  Field,
  isolate,
  Notice,
  UserText,
  useBrokerQuery,
  useFormat,
  useIdentity,
  useText,
  words,
} from '../../kit/index.ts';
import { hasRepeats, Options, type Pair, Pairs, TextInput } from '../lane/inputs.tsx';
import { NamedDialog } from '../lane/NamedDialog.tsx';
import { Entries } from '../lane/parts.tsx';
import { type FormProps, Records } from '../lane/Records.tsx';
import { text } from './text.ts';

/** What each rule takes. A name stays text even if it is all digits. */
const RULES = new Map<string, 'ms' | 'number' | 'text'>([
  ['retry-delays', 'text'],
  ['dead-letter-exchange', 'text'],
  ['dead-letter-routing-key', 'text'],
  ['message-ttl', 'ms'],
  ['expires', 'ms'],
  ['max-length', 'number'],
  ['max-length-bytes', 'number'],
  ['overflow', 'text'],
  ['delivery-limit', 'number'],
  ['delayed-retry-type', 'text'],
  ['delayed-retry-min', 'ms'],
  ['delayed-retry-max', 'ms'],
  ['alternate-exchange', 'text'],
]);

type Definition = Policy['definition'];

const typed = (value: Definition[string]): string => [value].flat().join(' ');

/** What was not touched stays exactly as it was, a list included. */
function definitionOf(pairs: Pair[], before: Definition): Definition {
  const kept = new Map(Object.entries(before));
  const meant = ({ name, value }: Pair): Definition[string] => {
    const old = kept.get(name);
    if (old !== undefined && typed(old) === value) return old;
    return RULES.get(name) !== 'text' && /^\s*-?\d+\s*$/.test(value) ? Number(value) : value;
  };
  return Object.fromEntries(pairs.map((pair) => [pair.name, meant(pair)]));
}

export function Policies(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const { hasRole, permission } = useIdentity();
  return (
    <Records
      title={t.tabs.policies}
      description={t.policiesHint}
      rows={useBrokerQuery(['policies'], (tarry, signal) => tarry.admin.policies.list({ signal }))}
      empty={
        <Empty icon={ScrollText} title={t.noPolicies}>
          {t.noPoliciesHint}
        </Empty>
      }
      rowKey={({ name }) => name}
      nameOf={({ name }) => isolate(name)}
      addLabel={t.newPolicy}
      form={(props) => <PolicyForm {...props} />}
      isReadOnly={!hasRole('administrator') && !(hasRole('policymaker') && permission)}
      remove={(tarry, { name }) => tarry.admin.policies.delete(name)}
      warningOf={() => t.deletePolicy}
      columns={[
        { id: 'name', header: w.name, cell: ({ name }) => <UserText>{name}</UserText> },
        { id: 'pattern', header: t.pattern, cell: ({ pattern }) => <UserText mono>{pattern}</UserText> },
        { id: 'target', header: t.applyTo, wide: true, cell: ({ applyTo }) => t.targets[applyTo] },
        { id: 'rules', header: t.rules, wide: true, cell: ({ definition }) => <Entries of={definition} /> },
        { id: 'priority', header: t.priority, wide: true, align: 'end', cell: ({ priority }) => priority },
      ]}
    />
  );
}

function PolicyForm({ row, rows, onClose }: FormProps<Policy>): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const [pattern, setPattern] = useState(row?.pattern ?? '');
  const [applyTo, setApplyTo] = useState(row?.applyTo ?? 'queues');
  const [priority, setPriority] = useState(String(row?.priority ?? 0));
  const [pairs, setPairs] = useState(() =>
    Object.entries(row?.definition ?? { '': '' }).map(
      ([rule, value], id): Pair => ({ id, name: rule, value: typed(value) }),
    ),
  );
  const policy = {
    pattern,
    applyTo,
    priority: Number(priority),
    definition: definitionOf(pairs, row?.definition ?? {}),
  };
  const hintOf = ({ name: rule, value }: Pair): string | undefined => {
    if (RULES.get(rule) === 'ms') return /^\d+$/.test(value) ? f.duration(Number(value)) : t.milliseconds;
    return rule === 'retry-delays' ? t.delaysHint : undefined;
  };
  return (
    <NamedDialog
      title={t.newPolicy}
      editing={row?.name}
      taken={rows}
      put={(tarry, name) => tarry.admin.policies.put(name, policy)}
      disabled={hasRepeats(pairs)}
      onClose={onClose}
    >
      {/* An empty pattern matches every name, which nobody should get by leaving it out. */}
      <Field label={t.pattern} hint={t.patternHint}>
        <TextInput className="mono" required={row?.pattern !== ''} value={pattern} onChange={setPattern} />
      </Field>
      <div className="field-pair">
        <Field label={t.applyTo}>
          <select value={applyTo} onChange={(event) => setApplyTo(event.target.value as Policy['applyTo'])}>
            <Options labels={t.targets} />
          </select>
        </Field>
        <Field label={t.priority}>
          <TextInput type="number" required value={priority} onChange={setPriority} />
        </Field>
      </div>
      <Pairs
        nameLabel={t.rule}
        addLabel={t.addRule}
        pairs={pairs}
        onChange={setPairs}
        suggestions={[...RULES.keys()]}
        hintOf={hintOf}
      />
      <Notice>{t.atOnce}</Notice>
    </NamedDialog>
  );
}
