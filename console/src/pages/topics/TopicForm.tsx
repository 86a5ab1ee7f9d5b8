import { type ReactNode, useState } from 'react';
import type { Topic, TopicType } from '../../../../src/client/index.ts';
import { DAY_MS, Field, Notice, useText } from '../../kit/index.ts';
import { DurationField, Options } from '../lane/inputs.tsx';
import { NamedDialog } from '../lane/NamedDialog.tsx';
import type { FormProps } from '../lane/Records.tsx';
import { laneText } from '../lane/text.ts';
import { text } from './text.ts';

export function TopicForm({ row, rows, onClose }: FormProps<Topic>): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const [type, setType] = useState(row?.type ?? 'any');
  const [retention, setRetention] = useState<number | undefined>(row?.retention ?? 3 * DAY_MS);
  return (
    <NamedDialog
      title={t.create}
      editing={row?.name}
      taken={rows}
      put={(tarry, name) => tarry.topics.put(name, { type, retention })}
      onClose={onClose}
    >
      <Field label={l.type} hint={t.typeHints[type]}>
        <select value={type} onChange={(event) => setType(event.target.value as TopicType)}>
          <Options labels={t.types} />
        </select>
      </Field>
      <DurationField
        required
        label={t.retention}
        hint={t.retentionHint}
        initialMs={retention}
        onChange={setRetention}
      />
      {retention === 0 && !!row?.retained && <Notice tone="warning">{t.dropsRetained}</Notice>}
    </NamedDialog>
  );
}
