import { type ReactNode, useState } from 'react';
import type { ConsumerGroup, ConsumerGroupInput, Topic } from '../../../../src/client/index.ts';
import { Checkbox, Field, isolate, useText } from '../../kit/index.ts';
import { Options, TextInput } from '../lane/inputs.tsx';
import { NamedDialog } from '../lane/NamedDialog.tsx';
import type { FormProps } from '../lane/Records.tsx';
import { text } from './text.ts';

const tagsIn = (filter: string): string[] => filter.split('||').flatMap((tag) => tag.trim() || []);

export function GroupForm({ topic, row, rows, onClose }: FormProps<ConsumerGroup> & { topic: Topic }): ReactNode {
  const t = useText(text);
  // Only what is touched is sent, since the group's clients set these too.
  const [filter, setFilter] = useState<string>();
  const [retries, setRetries] = useState<string>();
  const [ordered, setOrdered] = useState<boolean>();
  const [from, setFrom] = useState<ConsumerGroupInput['from']>();
  const input = {
    tags: filter === undefined ? undefined : tagsIn(filter),
    retries: retries === undefined ? undefined : Number(retries),
    ordered,
    from,
  };
  return (
    <NamedDialog
      title={t.newGroup}
      editing={row?.name}
      taken={rows}
      nameHint={t.groupHint(isolate(topic.name))}
      put={(tarry, name) => tarry.topics.groups.put(topic.name, name, input)}
      onClose={onClose}
    >
      <Field label={t.tags} hint={row ? `${t.tagsHint} ${t.tagsChange}` : t.tagsHint}>
        <TextInput placeholder={t.everyTag} value={filter ?? row?.tags.join(' || ') ?? ''} onChange={setFilter} />
      </Field>
      <Field label={t.retries} hint={t.retriesHint}>
        <TextInput type="number" required min={0} value={retries ?? String(row?.retries ?? 16)} onChange={setRetries} />
      </Field>
      {!row && topic.retention > 0 && (
        <Field label={t.from}>
          <select value={from ?? 'retained'} onChange={(event) => setFrom(event.target.value as typeof from)}>
            <Options labels={t.starts} />
          </select>
        </Field>
      )}
      {topic.type !== 'ordered' && (
        <Checkbox label={t.ordered} checked={ordered ?? row?.ordered ?? false} onChange={setOrdered} />
      )}
    </NamedDialog>
  );
}
