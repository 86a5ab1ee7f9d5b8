import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Role, User } from '../../../../src/client/index.ts';
import {
  Badge,
  Checkbox,
  Field,
  isolate,
  Notice,
  UserText,
  useBrokerQuery,
  useIdentity,
  useText,
  words,
} from '../../kit/index.ts';
import { TextInput } from '../lane/inputs.tsx';
import { NamedDialog } from '../lane/NamedDialog.tsx';
import { type FormProps, Records } from '../lane/Records.tsx';
import { text } from './text.ts';

const ROLES = Object.keys(text.en.roleHints) as Role[];

export function useUsers(enabled = true): UseQueryResult<User[]> {
  return useBrokerQuery(['users'], (tarry, signal) => tarry.admin.users.list({ signal }), { enabled });
}

/** The broker keeps one administrator who has a password. */
function isLastAdministrator(user: User, users: User[]): boolean {
  const counts = ({ roles, hasPassword }: User): boolean => hasPassword && roles.includes('administrator');
  return counts(user) && !users.some((other) => other.name !== user.name && counts(other));
}

export function Users(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const me = useIdentity().user;
  const query = useUsers();
  return (
    <Records
      title={t.tabs.users}
      description={t.usersHint}
      rows={query}
      rowKey={({ name }) => name}
      nameOf={({ name }) => isolate(name)}
      addLabel={t.newUser}
      form={(props) => <UserForm {...props} />}
      isDeletable={(user) => !isLastAdministrator(user, query.data ?? [])}
      remove={(tarry, { name }) => tarry.admin.users.delete(name)}
      warningOf={({ name }) => (name === me ? `${t.deleteUser} ${t.deleteSelf}` : t.deleteUser)}
      columns={[
        {
          id: 'name',
          header: w.name,
          cell: ({ name }) => (
            <span className="lane-link">
              <UserText>{name}</UserText>
              {name === me && <Badge tone="accent">{t.you}</Badge>}
            </span>
          ),
        },
        {
          id: 'roles',
          header: t.roles,
          cell: ({ roles }) => (
            <div className="badges">
              {roles.map((role) => (
                <Badge key={role}>
                  <UserText>{role}</UserText>
                </Badge>
              ))}
              {roles.length === 0 && <span className="muted">{t.none}</span>}
            </div>
          ),
        },
        {
          id: 'login',
          header: t.logsIn,
          wide: true,
          cell: ({ hasPassword }) => (hasPassword ? t.password : t.noPassword),
        },
      ]}
    />
  );
}

function UserForm({ row, rows, onClose }: FormProps<User>): ReactNode {
  const t = useText(text);
  const me = useIdentity().user;
  const [password, setPassword] = useState('');
  // Undefined until they are touched, so that a new password leaves them as they are.
  const [chosen, setChosen] = useState<Role[]>();
  const roles = chosen ?? ROLES.filter((role) => row?.roles.includes(role));
  const tags = row?.roles.filter((tag) => !ROLES.includes(tag as Role)) ?? [];
  return (
    <NamedDialog
      title={t.newUser}
      editing={row?.name}
      taken={rows}
      put={(tarry, name) => tarry.admin.users.put(name, { password: password || undefined, roles: chosen })}
      onClose={onClose}
    >
      <Field label={row ? t.newPassword : t.password} hint={row?.hasPassword ? t.keepPassword : t.passwordHint}>
        <TextInput type="password" autoComplete="new-password" value={password} onChange={setPassword} />
      </Field>
      <fieldset className="choices">
        <legend>{t.roles}</legend>
        {ROLES.map((role) => (
          <Checkbox
            key={role}
            label={
              <>
                {role}
                <span className="choice-hint muted small">{t.roleHints[role]}</span>
              </>
            }
            checked={roles.includes(role)}
            disabled={role === 'administrator' && row && isLastAdministrator(row, rows)}
            onChange={(isOn) => setChosen(ROLES.filter((each) => (each === role ? isOn : roles.includes(each))))}
          />
        ))}
      </fieldset>
      {!row && <Notice>{t.needsPermission}</Notice>}
      {chosen && tags.length > 0 && <Notice tone="warning">{t.dropsTags(isolate(tags.join(', ')))}</Notice>}
      {row?.name === me && !roles.includes('administrator') && <Notice tone="warning">{t.losesAdmin}</Notice>}
    </NamedDialog>
  );
}
