/* Each of these is open for as long as it is mounted. */
import { X } from 'lucide-react';
import { type ReactNode, type SyntheticEvent, useId, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { Button, IconButton } from './Button.tsx';
import { useText } from './preferences.ts';
import { ErrorNotice } from './States.tsx';
import { modals } from './Toasts.tsx';
import { words } from './words.ts';

interface ModalProps {
  title: ReactNode;
  onClose: () => void;
  children?: ReactNode;
}

/** The browser's own dialog keeps the focus inside, and gives it back afterwards. */
function Modal({ kind, title, onClose, children }: ModalProps & { kind: 'dialog' | 'drawer' }): ReactNode {
  const w = useText(words);
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    dialog.querySelector<HTMLElement>('form :is(input:not([type=radio]), select, textarea):enabled')?.focus();
    modals.set([...modals.get(), dialog]);
    return () => {
      modals.set(modals.get().filter((open) => open !== dialog));
      dialog.close();
    };
  }, []);
  const closeIfOwn = (event: SyntheticEvent): void => {
    if (event.target !== event.currentTarget) return;
    event.preventDefault();
    onClose();
  };
  return createPortal(
    <dialog
      ref={ref}
      className={kind}
      aria-labelledby={id}
      onCancel={closeIfOwn}
      // A stray click beside a form must not lose what was typed.
      onMouseDown={kind === 'drawer' ? closeIfOwn : undefined}
    >
      <div className="modal">
        <header>
          <h2 id={id}>{title}</h2>
          <IconButton icon={X} label={w.close} onClick={onClose} />
        </header>
        {children}
      </div>
    </dialog>,
    document.body,
  );
}

export interface DialogProps extends ModalProps {
  onSubmit?: () => void;
  submitLabel?: ReactNode;
  /** For where "Cancel" would be taken for the action itself. */
  cancelLabel?: ReactNode;
  busy?: boolean;
  error?: unknown;
  danger?: boolean;
  disabled?: boolean;
  footer?: ReactNode;
}

export function Dialog(props: DialogProps): ReactNode {
  const { title, onClose, onSubmit, submitLabel, cancelLabel, busy, error, danger, disabled, footer, children } = props;
  const w = useText(words);
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (error) body.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
  }, [error]);
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    event.stopPropagation();
    if (!busy && !disabled) onSubmit?.();
  };
  return (
    <Modal kind="dialog" title={title} onClose={onClose}>
      <form onSubmit={submit}>
        <div ref={body} className="modal-body stack">
          {children}
          <ErrorNotice error={error} />
        </div>
        {(footer || onSubmit) && (
          <footer>
            {footer}
            {onSubmit && (
              <>
                <Button onClick={onClose}>{cancelLabel ?? w.cancel}</Button>
                <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={busy} disabled={disabled}>
                  {submitLabel ?? w.save}
                </Button>
              </>
            )}
          </footer>
        )}
      </form>
    </Modal>
  );
}

interface ConfirmProps extends Omit<DialogProps, 'onSubmit' | 'submitLabel' | 'footer'> {
  confirmLabel: ReactNode;
  onConfirm: () => void;
}

export function Confirm({ confirmLabel, onConfirm, children, ...rest }: ConfirmProps): ReactNode {
  return (
    <Dialog submitLabel={confirmLabel} onSubmit={onConfirm} {...rest}>
      {children}
    </Dialog>
  );
}

export function Drawer({ actions, children, ...rest }: ModalProps & { actions?: ReactNode }): ReactNode {
  return (
    <Modal kind="drawer" {...rest}>
      <div className="modal-body stack">{children}</div>
      {actions && <footer>{actions}</footer>}
    </Modal>
  );
}
