import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Token } from '../../../../src/client/index.ts';
import {
  Badge,
  Button,
  brokerNow,
  Code,
  Dialog,
  Empty,
  Field,
  isolate,
  Notice,
  Time,
  UserText,
  useAction,
  useBrokerQuery,
  useIdentity,
  useText,
  words,
} from '../../kit/index.ts';
import { Options, TextInput } from '../lane/inputs.tsx';
import { type FormProps, Records } from '../lane/Records.tsx';
import { text } from './text.ts';
import { useUsers } from './Users.tsx';

export function Tokens(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  return (
    <Records
      title={t.tabs.tokens}
      description={t.tokensHint}
      query={useBrokerQuery(['tokens'], (tarry, signal) => tarry.admin.tokens.list({ signal }))}
      empty={<Empty icon={KeyRound} title={t.noTokens} />}
      rowKey={({ id, user }) => `${id} ${user}`}
      nameOf={({ id, description }) => t.tokenNamed(isolate(description || id))}
      addLabel={t.newToken}
      Form={TokenForm}
      isEditable={false}
      remove={(tarry, { id }) => tarry.admin.tokens.revoke(id)}
      warningOf={() => t.deleteToken}
      columns={[
        { id: 'purpose', header: t.purpose, cell: ({ description }) => <UserText>{description}</UserText> },
        { id: 'user', header: w.user, cell: ({ user }) => <UserText>{user}</UserText> },
        { id: 'id', header: t.token, wide: true, cell: ({ id }) => <span className="mono muted">tarry_{id}_…</span> },
        { id: 'created', header: t.created, wide: true, cell: ({ createdAt }) => <Time value={createdAt} /> },
        {
          id: 'expires',
          header: t.expires,
          wide: true,
          cell: ({ expiresAt }) => {
            if (expiresAt === undefined) return <span className="muted">{t.never}</span>;
            return Date.parse(expiresAt) > brokerNow() ? (
              <Time value={expiresAt} />
            ) : (
              <Badge tone="warning">{t.expired}</Badge>
            );
          },
        },
      ]}
    />
  );
}

function TokenForm({ onClose }: FormProps<Token>): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const identity = useIdentity();
  const isAdministrator = identity.hasRole('administrator');
  const users = useUsers(isAdministrator).data?.map(({ name }) => name);
  const [user, setUser] = useState(identity.user);
  const [description, setDescription] = useState('');
  const [life, setLife] = useState('90d');
  const create = useAction(
    (tarry) => tarry.admin.tokens.create({ user, description, expiresIn: life === 'never' ? undefined : life }),
    { inline: true },
  );
  if (create.data) {
    return (
      <Dialog
        key="made"
        title={t.newToken}
        footer={
          <Button variant="primary" onClick={onClose}>
            {t.done}
          </Button>
        }
        onClose={onClose}
      >
        <Notice tone="warning">{t.tokenOnce}</Notice>
        <Code label={t.token}>{create.data.token}</Code>
      </Dialog>
    );
  }
  return (
    <Dialog
      title={t.newToken}
      submitLabel={w.create}
      busy={create.isPending}
      error={create.error}
      onSubmit={() => create.mutate()}
      onClose={onClose}
    >
      <Field label={t.purpose}>
        <TextInput required value={description} onChange={setDescription} />
      </Field>
      {isAdministrator && (
        <Field label={w.user}>
          <TextInput required value={user} onChange={setUser} suggestions={users} />
        </Field>
      )}
      <Field label={t.expires}>
        <select value={life} onChange={(event) => setLife(event.target.value)}>
          <Options labels={t.lifetimes} />
        </select>
      </Field>
    </Dialog>
  );
}
