import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './Button.tsx';
import { useText } from './preferences.ts';
import { toast } from './Toasts.tsx';
import { words } from './words.ts';

/** A page that came over plain HTTP from another machine has no `navigator.clipboard`. */
async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  if (!isCopied) throw new Error('the browser refused to copy');
}

export function CopyButton({ text, label }: { text: string; label?: string }): ReactNode {
  const w = useText(words);
  const onClick = (): Promise<void> =>
    copy(text).then(
      () => toast(w.copied),
      () => toast(w.copyFailed, 'danger'),
    );
  return <IconButton icon={Copy} label={label ?? w.copy} onClick={onClick} />;
}

export function Code({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <div className="code">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section aria-label={label} tabIndex={0}>
        <pre>{children}</pre>
      </section>
      <CopyButton text={children} />
    </div>
  );
}
