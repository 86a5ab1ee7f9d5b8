/* Dialogs that make a change, and stay open with the error if that fails. */
import type { ReactNode } from 'react';
import type { Tarry } from '../../../src/client/index.ts';
import { Dialog, type DialogProps } from './Dialog.tsx';
import { useAction } from './data.ts';

export interface ActionDialogProps<Result> extends Omit<DialogProps, 'onSubmit' | 'busy' | 'error' | 'children'> {
  act: (tarry: Tarry) => Promise<Result>;
  /** What the toast says. */
  done?: (result: Result) => string;
  /** In place of `onClose`, once it has been done. */
  onDone?: (result: Result) => void;
  children: ReactNode | ((isBusy: boolean) => ReactNode);
}

export function ActionDialog<Result>(props: ActionDialogProps<Result>): ReactNode {
  const { act, done, onDone = () => props.onClose(), children, ...rest } = props;
  const action = useAction(act, { inline: true, done, onSuccess: (result) => onDone(result) });
  return (
    <Dialog {...rest} busy={action.isPending} error={action.error} onSubmit={() => action.mutate()}>
      {typeof children === 'function' ? children(action.isPending) : children}
    </Dialog>
  );
}

type ConfirmActionProps<Result> = Omit<ActionDialogProps<Result>, 'submitLabel'> & { confirmLabel: ReactNode };

/** Asks first. What it asks about is taken for dangerous, unless `danger` is false. */
export function ConfirmAction<Result>({ confirmLabel, ...rest }: ConfirmActionProps<Result>): ReactNode {
  return <ActionDialog danger submitLabel={confirmLabel} {...rest} />;
}
