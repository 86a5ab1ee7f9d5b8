import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  Checkbox,
  Empty,
  Field,
  isolate,
  Notice,
  Time,
  UserText,
  useBrokerQuery,
  useTarry,
  useText,
  words,
} from '../../kit/index.ts';
import { binder, TextInput } from '../lane/inputs.tsx';
import { Records } from '../lane/Records.tsx';
import { CredentialDialog } from './CredentialDialog.tsx';
import { text } from './text.ts';

export function AccessKeys(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  return (
    <Records
      title={t.tabs.keys}
      description={t.keysHint}
      rows={useBrokerQuery(['access-keys'], (tarry, signal) => tarry.admin.accessKeys.list({ signal }))}
      empty={<Empty icon={KeyRound} title={t.noKeys} />}
      rowKey={({ id, user }) => `${id} ${user}`}
      nameOf={({ id, description }) => t.keyNamed(isolate(description || id))}
      addLabel={t.newKey}
      form={({ onClose }) => <AccessKeyForm onClose={onClose} />}
      isEditable={false}
      remove={(tarry, { id }) => tarry.admin.accessKeys.delete(id)}
      warningOf={() => t.deleteKey}
      columns={[
        { id: 'id', header: t.keyId, cell: ({ id }) => <UserText mono>{id}</UserText> },
        { id: 'purpose', header: t.purpose, wide: true, cell: ({ description }) => <UserText>{description}</UserText> },
        { id: 'user', header: w.user, cell: ({ user }) => <UserText>{user}</UserText> },
        { id: 'vhost', header: t.vhost, wide: true, cell: ({ vhost }) => <UserText>{vhost}</UserText> },
        { id: 'created', header: t.created, wide: true, cell: ({ createdAt }) => <Time value={createdAt} /> },
      ]}
    />
  );
}

function AccessKeyForm({ onClose }: { onClose: () => void }): ReactNode {
  const t = useText(text);
  const { vhost } = useTarry();
  const [own, setOwn] = useState<{ id: string; secret: string }>();
  const bind = own && binder(own, setOwn);
  return (
    <CredentialDialog
      title={t.newKey}
      warning={t.keyOnce}
      create={async (tarry, input) => {
        const { id, secret } = await tarry.admin.accessKeys.create({ ...input, ...own });
        return own ? undefined : { [t.keyId]: id, [t.secret]: secret };
      }}
      onClose={onClose}
    >
      <Checkbox
        label={t.ownKey}
        checked={!!own}
        onChange={(isOn) => setOwn(isOn ? { id: '', secret: '' } : undefined)}
      />
      {bind && (
        <div className="field-pair">
          <Field label={t.keyId}>
            <TextInput required className="mono" {...bind('id')} />
          </Field>
          <Field label={t.secret}>
            <TextInput required type="password" autoComplete="new-password" {...bind('secret')} />
          </Field>
        </div>
      )}
      <Notice>{t.keyVhost(isolate(vhost))}</Notice>
    </CredentialDialog>
  );
}
