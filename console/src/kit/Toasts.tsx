import { CircleAlert, CircleCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { createPortal } from 'react-dom';
import { IconButton } from './Button.tsx';
import { useText } from './preferences.ts';
import { createStore, useStore } from './store.ts';
import type { Tone } from './Text.tsx';
import { words } from './words.ts';

const TOASTS_MAX = 3;

const toasts = createStore<readonly { id: number; text: string; tone: Tone }[]>([]);
let lastId = 0;

/** The open dialogs. All but the last is inert, as is the page, so toasts go inside that one. */
export const modals = createStore<readonly HTMLElement[]>([]);

function dismiss(id: number): void {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

export function toast(text: string, tone: Tone = 'success'): void {
  const id = ++lastId;
  toasts.set([...toasts.get(), { id, text, tone }].slice(-TOASTS_MAX));
  setTimeout(() => dismiss(id), tone === 'success' ? 5000 : 15_000);
}

export function Toasts(): ReactNode {
  const w = useText(words);
  return createPortal(
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, text, tone }) => (
        <div key={id} className={`toast tone-${tone}`}>
          {tone === 'success' ? <CircleCheck aria-hidden /> : <CircleAlert aria-hidden />}
          <span>{text}</span>
          <IconButton icon={X} label={w.dismiss} onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>,
    useStore(modals).at(-1) ?? document.body,
  );
}
