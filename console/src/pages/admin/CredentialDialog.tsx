/* What the forms for a token and for an access key have in common. */
import { type ReactNode, useState } from 'react';
import type { Tarry } from '../../../../src/client/index.ts';
import { ActionDialog, Button, Code, Dialog, Field, Notice, useIdentity, useText, words } from '../../kit/index.ts';
import { TextInput } from '../lane/inputs.tsx';
import { text } from './text.ts';
import { useUsers } from './Users.tsx';

interface CredentialDialogProps {
  title: string;
  /** Resolves to the texts to copy, by their labels, if there are any. */
  create: (tarry: Tarry, input: { user: string; description: string }) => Promise<Record<string, string> | undefined>;
  /** That they are shown only now. */
  warning: string;
  onClose: () => void;
  children: ReactNode;
}

export function CredentialDialog({ title, create, warning, onClose, children }: CredentialDialogProps): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const identity = useIdentity();
  const isAdministrator = identity.hasRole('administrator');
  const users = useUsers(isAdministrator).data?.map(({ name }) => name);
  const [user, setUser] = useState(identity.user);
  const [description, setDescription] = useState('');
  const [made, setMade] = useState<Record<string, string>>();
  if (made) {
    const done = (
      <Button variant="primary" onClick={onClose}>
        {t.done}
      </Button>
    );
    return (
      <Dialog title={title} footer={done} onClose={onClose}>
        <Notice tone="warning">{warning}</Notice>
        {Object.entries(made).map(([label, value]) => (
          <div key={label} className="field">
            <span aria-hidden>{label}</span>
            <Code label={label}>{value}</Code>
          </div>
        ))}
      </Dialog>
    );
  }
  return (
    <ActionDialog
      title={title}
      submitLabel={w.create}
      act={(tarry) => create(tarry, { user, description })}
      onDone={(texts) => (texts ? setMade(texts) : onClose())}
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
      {children}
    </ActionDialog>
  );
}
