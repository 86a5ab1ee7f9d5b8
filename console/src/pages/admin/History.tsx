import { type ReactNode, type SyntheticEvent, useState } from 'react';
import type { Tracing } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  Checkbox,
  DAY_MS,
  ErrorNotice,
  QueryState,
  useAction,
  useBrokerQuery,
  useText,
  words,
} from '../../kit/index.ts';
import { DurationField } from '../lane/inputs.tsx';
import { text } from './text.ts';

export function History(): ReactNode {
  const t = useText(text);
  const query = useBrokerQuery(['tracing'], (tarry, signal) => tarry.admin.tracing.get({ signal }));
  return (
    <Card title={t.tabs.history} description={t.historyHint}>
      <QueryState query={query}>{(tracing) => <HistoryForm key={tracing.retention} tracing={tracing} />}</QueryState>
    </Card>
  );
}

function HistoryForm({ tracing }: { tracing: Tracing }): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const [enabled, setEnabled] = useState(tracing.enabled);
  const [retentionMs, setRetentionMs] = useState<number | undefined>(tracing.retention ?? DAY_MS);
  const save = useAction(
    (tarry) => tarry.admin.tracing.put({ enabled, retention: enabled ? retentionMs : undefined }),
    {
      inline: true,
      done: (saved) => (saved.enabled ? t.historyOn : t.historyOff),
    },
  );
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    save.mutate();
  };
  return (
    <form className="stack narrow-form" onSubmit={submit}>
      <Checkbox label={t.keepHistory} checked={enabled} onChange={setEnabled} />
      {enabled && (
        <DurationField label={t.retention} hint={t.retentionHint} initialMs={retentionMs} onChange={setRetentionMs} />
      )}
      <p className="muted">{t.historyCost}</p>
      <ErrorNotice error={save.error} />
      <div>
        <Button type="submit" variant="primary" busy={save.isPending} disabled={enabled && retentionMs === undefined}>
          {w.save}
        </Button>
      </div>
    </form>
  );
}
