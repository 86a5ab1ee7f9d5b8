import { type ReactNode, useState } from 'react';
import type { ExchangeInput, MatchType, TopologyExchange } from '../../../../src/client/index.ts';
import { Checkbox, Field, useText } from '../../kit/index.ts';
import { isBindable } from '../lane/data.ts';
import { TextInput } from '../lane/inputs.tsx';
import { NamedDialog } from '../lane/NamedDialog.tsx';
import { laneText } from '../lane/text.ts';
import { text } from './text.ts';

export function NewExchange({ exchanges, onClose }: { exchanges: TopologyExchange[]; onClose: () => void }): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const [match, setMatch] = useState<MatchType>('direct');
  const [delayed, setDelayed] = useState(false);
  const [internal, setInternal] = useState(false);
  const [alternate, setAlternate] = useState('');
  const input: ExchangeInput = {
    type: delayed ? 'x-delayed-message' : match,
    internal,
    arguments: {
      ...(delayed && { 'x-delayed-type': match }),
      ...(alternate !== '' && { 'alternate-exchange': alternate }),
    },
  };
  const names = exchanges.filter(isBindable).map(({ name }) => name);
  return (
    <NamedDialog
      title={t.create}
      taken={exchanges}
      put={(tarry, name) => tarry.exchanges.declare(name, input)}
      onClose={onClose}
    >
      <Field label={l.type} hint={t.matches[match]}>
        <select value={match} onChange={(event) => setMatch(event.target.value as MatchType)}>
          {Object.keys(t.matches).map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </Field>
      <Field label={t.alternate} hint={t.alternateHint}>
        <TextInput placeholder={l.optional} value={alternate} onChange={setAlternate} suggestions={names} />
      </Field>
      <Checkbox label={t.delayedHint} checked={delayed} onChange={setDelayed} />
      {delayed && <p className="muted small">{t.delayedNote}</p>}
      <Checkbox label={t.internalHint} checked={internal} onChange={setInternal} />
    </NamedDialog>
  );
}
