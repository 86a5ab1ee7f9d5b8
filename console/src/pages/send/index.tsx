import { Lock, Send as SendIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Accepted } from '../../../../src/client/index.ts';
import {
  Button,
  Card,
  Checkbox,
  Empty,
  ErrorNotice,
  Field,
  Link,
  Notice,
  Page,
  useAction,
  useFormat,
  useIdentity,
  useParams,
  useText,
} from '../../kit/index.ts';
import { binder, TextInput } from '../lane/inputs.tsx';
import { laneOf } from '../message/lane.ts';
import { FIRST_WHEN, type WhenDraft, WhenFields, whenOf } from '../message/WhenFields.tsx';
import { PayloadFields } from './PayloadFields.tsx';
import { firstPayload, type PayloadDraft, payloadOf } from './payload.ts';
import { text } from './text.ts';

function Outcome({ accepted, isHeld, mayRead }: { accepted: Accepted; isHeld: boolean; mayRead: boolean }): ReactNode {
  const t = useText(text);
  const f = useFormat();
  const { id, dueAt, outcome, warning } = accepted;
  return (
    <Notice tone={warning || outcome === 'kept' ? 'warning' : 'success'} title={t.outcomes[outcome]}>
      {isHeld ? t.held : t.dueAt(f.time(dueAt))} {warning && t.noRoute}{' '}
      {mayRead && (
        <Link to={isHeld ? '/held' : '/scheduled'} params={{ message: id }}>
          {t.view}
        </Link>
      )}
    </Notice>
  );
}

function SendForm(): ReactNode {
  const t = useText(text);
  const rights = useIdentity();
  const [params] = useParams();
  const [payload, setPayload] = useState(() =>
    firstPayload(params.topic ? { kind: 'topic', name: params.topic } : laneOf(params)),
  );
  // A topic's page passes its type, so that the form starts with a message that it takes.
  const { type = 'any' } = params;
  const [when, setWhen] = useState<WhenDraft>(
    ['any', 'delayed'].includes(type) ? FIRST_WHEN : { ...FIRST_WHEN, kind: 'now' },
  );
  const [isHeld, setHeld] = useState(type === 'transactional');
  const [naming, setNaming] = useState({ key: '', mode: 'replace' as 'replace' | 'keep' });
  // Even a delay of 0 makes it a delayed message for a topic, but a key needs one unless it is held.
  const isTimed = when.kind !== 'now' || (naming.key !== '' && !isHeld);
  const send = useAction(
    async (tarry, sent: PayloadDraft & { isHeld: boolean }) =>
      tarry.schedule({
        ...payloadOf(sent, t.badHeaders),
        ...(isTimed && whenOf(when)),
        ...(naming.key !== '' && naming),
        ...(isHeld && { hold: {} }),
      }),
    { inline: true },
  );
  return (
    <form
      className="grid-2 send-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!send.isPending) send.mutate({ ...payload, isHeld });
      }}
    >
      <Card title={t.message}>
        <div className="stack">
          <PayloadFields value={payload} onChange={setPayload} rows={9} />
        </div>
      </Card>
      <div className="stack">
        <Card title={t.timing}>
          <div className="stack">
            <WhenFields withNow value={when} onChange={setWhen} />
            <Field label={t.key} hint={t.keyHint}>
              <TextInput className="mono" placeholder="order:42" {...binder(naming, setNaming)('key')} />
            </Field>
            {naming.key !== '' && (
              <Checkbox
                label={t.keep}
                checked={naming.mode === 'keep'}
                onChange={(isOn) => setNaming({ ...naming, mode: isOn ? 'keep' : 'replace' })}
              />
            )}
            <Checkbox label={t.hold} checked={isHeld} onChange={setHeld} />
            <div>
              <Button type="submit" variant="primary" icon={SendIcon} busy={send.isPending}>
                {t.send}
              </Button>
            </div>
          </div>
        </Card>
        <div role="status">
          <ErrorNotice error={send.error} />
          {send.isSuccess && (
            <Outcome
              accepted={send.data}
              isHeld={send.variables.isHeld}
              mayRead={rights.may('read', send.variables.name)}
            />
          )}
        </div>
      </div>
    </form>
  );
}

export default function Send(): ReactNode {
  const t = useText(text);
  return (
    <Page title={t.title} description={t.description}>
      {useIdentity().may('write') ? (
        <SendForm />
      ) : (
        <Card flush>
          <Empty icon={Lock} title={t.mayNotSend}>
            {t.mayNotSendHint}
          </Empty>
        </Card>
      )}
    </Page>
  );
}
