import { useMutation } from '@tanstack/react-query';
import { type ReactNode, type SyntheticEvent, useEffect, useRef, useState } from 'react';
import { TarryError } from '../../../src/client/index.ts';
import icon from '../icon.svg';
import { Button, describeError, Field, Notice, useText, words } from '../kit/index.ts';
import { LanguageSwitch } from './Account.tsx';
import { logIn } from './session.ts';
import { text } from './text.ts';

export function Login(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  const [user, setUser] = useState('');
  const [password, setPassword] = useState('');
  const { mutate, error, isPending } = useMutation({ mutationFn: logIn, gcTime: 0 });
  const first = useRef<HTMLInputElement>(null);
  useEffect(() => first.current?.focus(), []);
  useEffect(() => {
    document.title = t.logInTitle;
  }, [t]);
  const submit = (event: SyntheticEvent): void => {
    event.preventDefault();
    mutate({ user, password });
  };
  const status = error instanceof TarryError ? error.status : undefined;
  return (
    <main className="login">
      <img src={icon} alt="" width={40} height={40} />
      <h1>{t.logInTitle}</h1>
      <form className="card stack" onSubmit={submit}>
        <Field label={w.user}>
          <input
            ref={first}
            name="username"
            autoComplete="username"
            autoCapitalize="none"
            spellCheck={false}
            required
            value={user}
            onChange={(event) => setUser(event.target.value)}
          />
        </Field>
        <Field label={t.password}>
          <input
            name="password"
            type="password"
            autoComplete="current-password"
            required
            value={password}
            onChange={(event) => setPassword(event.target.value)}
          />
        </Field>
        {error && (
          <Notice tone="danger">{{ 401: t.wrongLogin, 429: t.throttled }[status ?? 0] ?? describeError(error)}</Notice>
        )}
        <Button type="submit" variant="primary" busy={isPending}>
          {t.logIn}
        </Button>
      </form>
      <p className="muted small">{t.guestHint}</p>
      <LanguageSwitch />
    </main>
  );
}
