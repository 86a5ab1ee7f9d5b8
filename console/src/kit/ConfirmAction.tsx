import type { ReactNode } from 'react';
import type { Tarry } from '../../../src/client/index.ts';
import { Confirm } from './Dialog.tsx';
import { useAction } from './data.ts';

interface ConfirmActionProps<Result> {
  title: ReactNode;
  confirmLabel: ReactNode;
  /** True unless set. */
  danger?: boolean;
  act: (tarry: Tarry) => Promise<Result>;
  /** What the toast says. */
  done?: (result: Result) => string;
  onClose: () => void;
  /** In place of `onClose`, once it has been done. */
  onDone?: () => void;
  children: ReactNode;
}

/** Asks, acts, and stays open with the error if that fails. */
export function ConfirmAction<Result>(props: ConfirmActionProps<Result>): ReactNode {
  const { act, done, onDone = props.onClose, danger = true, ...rest } = props;
  const action = useAction(act, { inline: true, done, onSuccess: () => onDone() });
  return (
    <Confirm {...rest} danger={danger} busy={action.isPending} error={action.error} onConfirm={() => action.mutate()} />
  );
}
