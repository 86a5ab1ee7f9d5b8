import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Token } from '../../../../src/client/index.ts';
import {
  Badge,
  brokerNow,
  Empty,
  Field,
  isolate,
  Time,
  UserText,
  useBrokerQuery,
  useText,
  words,
} from '../../kit/index.ts';
import { Options } from '../lane/inputs.tsx';
import { type FormProps, Records } from '../lane/Records.tsx';
import { CredentialDialog } from './CredentialDialog.tsx';
import { text } from './text.ts';

export function Tokens(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  return (
    <Records
      title={t.tabs.tokens}
      description={t.tokensHint}
      rows={useBrokerQuery(['tokens'], (tarry, signal) => tarry.admin.tokens.list({ signal }))}
      empty={<Empty icon={KeyRound} title={t.noTokens} />}
      rowKey={({ id, user }) => `${id} ${user}`}
      nameOf={({ id, description }) => t.tokenNamed(isolate(description || id))}
      addLabel={t.newToken}
      form={(props) => <TokenForm {...props} />}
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
  const [life, setLife] = useState('90d');
  const expiresIn = life === 'never' ? undefined : life;
  return (
    <CredentialDialog
      title={t.newToken}
      warning={t.tokenOnce}
      create={async (tarry, input) => ({ [t.token]: (await tarry.admin.tokens.create({ ...input, expiresIn })).token })}
      onClose={onClose}
    >
      <Field label={t.expires}>
        <select value={life} onChange={(event) => setLife(event.target.value)}>
          <Options labels={t.lifetimes} />
        </select>
      </Field>
    </CredentialDialog>
  );
}
