import { type ReactNode, useState } from 'react';
import type { Tarry } from '../../../../src/client/index.ts';
import { ActionDialog, Field, isolate, useText, words } from '../../kit/index.ts';
import { TextInput } from './inputs.tsx';
import { laneText } from './text.ts';

interface NamedDialogProps {
  /** For a new one. */
  title: string;
  /** The name of the one to edit, if it is not new. */
  editing?: string | undefined;
  /** A put would replace one of these without a word. */
  taken: readonly { name: string }[] | undefined;
  nameHint?: string;
  put: (tarry: Tarry, name: string) => Promise<unknown>;
  disabled?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Creates or edits something that goes by a name. `children` are its other fields. */
export function NamedDialog({ title, editing, taken, nameHint, put, disabled, ...rest }: NamedDialogProps): ReactNode {
  const l = useText(laneText);
  const w = useText(words);
  const [name, setName] = useState(editing ?? '');
  const isNew = editing === undefined;
  const isTaken = isNew && name !== '' && taken?.some((each) => each.name === name);
  return (
    <ActionDialog
      title={isNew ? title : l.editOne(isolate(name))}
      submitLabel={isNew ? w.create : w.save}
      act={(tarry) => put(tarry, name)}
      done={() => (isNew ? l.created : l.saved)(isolate(name))}
      disabled={isTaken || disabled}
      onClose={rest.onClose}
    >
      {(isBusy) => (
        <>
          {/* A list may have the new one before the answer has come. */}
          {isNew && (
            <Field label={w.name} hint={nameHint} error={isTaken && !isBusy && l.taken}>
              <TextInput required value={name} onChange={setName} />
            </Field>
          )}
          {rest.children}
        </>
      )}
    </ActionDialog>
  );
}
