import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Permission } from '../../../../src/client/index.ts';
import {
  ActionDialog,
  type Column,
  Empty,
  Field,
  isolate,
  Notice,
  UserText,
  useBrokerQuery,
  useTarry,
  useText,
  words,
} from '../../kit/index.ts';
import { binder, TextInput } from '../lane/inputs.tsx';
import { type FormProps, Records } from '../lane/Records.tsx';
import { laneText } from '../lane/text.ts';
import { text } from './text.ts';
import { useUsers } from './Users.tsx';

const RIGHTS = ['configure', 'write', 'read'] as const;

export function Permissions(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const patterns = RIGHTS.map(
    (right): Column<Permission> => ({
      id: right,
      header: t.rights[right],
      wide: true,
      cell: (row) => (row[right] ? <UserText mono>{row[right]}</UserText> : <span className="muted">{t.nothing}</span>),
    }),
  );
  return (
    <Records
      title={t.tabs.permissions}
      description={t.permissionsHint}
      rows={useBrokerQuery(['permissions'], (tarry, signal) => tarry.admin.permissions.list({ signal }))}
      empty={<Empty icon={KeyRound} title={t.noPermissions} />}
      rowKey={({ user, vhost }) => JSON.stringify([user, vhost])}
      nameOf={({ user, vhost }) => t.permissionOf(isolate(user), isolate(vhost))}
      addLabel={t.grant}
      form={(props) => <PermissionForm {...props} />}
      remove={(tarry, { user, vhost }) => tarry.withVhost(vhost).admin.permissions.delete(user)}
      warningOf={() => t.deletePermission}
      columns={[
        { id: 'user', header: w.user, cell: ({ user }) => <UserText>{user}</UserText> },
        { id: 'vhost', header: t.vhost, cell: ({ vhost }) => <UserText>{vhost}</UserText> },
        ...patterns,
      ]}
    />
  );
}

function PermissionForm({ row, rows, onClose }: FormProps<Permission>): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const l = useText(laneText);
  const here = useTarry().vhost;
  const users = useUsers().data?.map(({ name }) => name);
  const vhosts = useBrokerQuery(['vhosts'], (tarry, signal) => tarry.vhosts({ signal })).data;
  const [draft, setDraft] = useState<Permission>(row ?? { user: '', vhost: here, configure: '', write: '', read: '' });
  const { user, vhost, ...patterns } = draft;
  const name = t.permissionOf(isolate(user), isolate(vhost));
  const bound = binder(draft, setDraft);
  return (
    <ActionDialog
      title={row ? l.editOne(name) : t.grant}
      act={(tarry) => tarry.withVhost(vhost).admin.permissions.put(user, patterns)}
      done={() => l.saved(name)}
      onClose={onClose}
    >
      {!row && (
        <div className="field-pair">
          <Field label={w.user}>
            <TextInput required suggestions={users} {...bound('user')} />
          </Field>
          <Field label={t.vhost}>
            <TextInput required suggestions={vhosts} {...bound('vhost')} />
          </Field>
        </div>
      )}
      <p className="muted">{t.patternsHint}</p>
      {RIGHTS.map((right) => (
        <Field key={right} label={t.rights[right]} hint={t.rightHints[right]}>
          <TextInput className="mono" placeholder={t.nothing} {...bound(right)} />
        </Field>
      ))}
      {!row && rows.some((each) => each.user === user && each.vhost === vhost) && (
        <Notice tone="warning">{t.replaces}</Notice>
      )}
    </ActionDialog>
  );
}
