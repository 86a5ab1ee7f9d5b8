import { Search } from 'lucide-react';
import { type ReactNode, type SyntheticEvent, useEffect, useRef, useState } from 'react';
import { navigate, useText } from '../kit/index.ts';
import { text } from './text.ts';

export function Find(): ReactNode {
  const t = useText(text);
  const input = useRef<HTMLInputElement>(null);
  const [wanted, setWanted] = useState('');
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey) return;
      if (event.target instanceof Element && event.target.closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    if (wanted === '') return;
    navigate('/scheduled', { message: wanted });
    setWanted('');
  };
  return (
    <search className="find">
      <form onSubmit={submit}>
        <Search aria-hidden />
        <input
          ref={input}
          type="search"
          aria-label={t.find}
          aria-keyshortcuts="/"
          placeholder={t.find}
          autoCapitalize="none"
          spellCheck={false}
          value={wanted}
          onChange={(event) => setWanted(event.target.value)}
        />
        <kbd aria-hidden>/</kbd>
      </form>
    </search>
  );
}
