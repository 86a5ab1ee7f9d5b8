import { BookOpen, CircleUser, KeyRound, LogOut } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import type { Identity } from '../../../src/client/index.ts';
import { Badge, Button, describeError, isolate, Link, Segmented, toast, UserText, useText } from '../kit/index.ts';
import { language, theme } from '../kit/preferences.ts';
import { useStore } from '../kit/store.ts';
import { logOut } from './session.ts';
import { text } from './text.ts';

export function LanguageSwitch(): ReactNode {
  return (
    <Segmented
      label={useText(text).language}
      value={useStore(language)}
      onChange={language.set}
      options={[
        { value: 'en', label: <span lang="en">English</span> },
        { value: 'zh', label: <span lang="zh-Hans">简体中文</span> },
      ]}
    />
  );
}

export function Account({ identity: { user, roles } }: { identity: Identity }): ReactNode {
  const t = useText(text);
  const id = useId();
  const leave = (): Promise<void> => logOut().catch((error: unknown) => toast(describeError(error), 'danger'));
  return (
    <>
      <Button
        variant="ghost"
        icon={CircleUser}
        className="account-button"
        aria-label={t.account(isolate(user))}
        popoverTarget={id}
      >
        <UserText>{user}</UserText>
      </Button>
      <div id={id} className="account" popover="auto">
        <div className="row">
          <strong>
            <UserText wrap>{user}</UserText>
          </strong>
          {roles.map((role) => (
            <Badge key={role}>
              <UserText>{role}</UserText>
            </Badge>
          ))}
        </div>
        <div>
          <LanguageSwitch />
          <Segmented
            label={t.theme}
            value={useStore(theme)}
            onChange={theme.set}
            options={(['system', 'light', 'dark'] as const).map((value) => ({ value, label: t[value] }))}
          />
        </div>
        <div className="account-actions">
          {/* Everybody has these, though the navigation leads only those with a role to their page. */}
          <Link
            to="/admin"
            params={{ tab: 'tokens' }}
            button="ghost"
            onClick={() => document.getElementById(id)?.hidePopover()}
          >
            <KeyRound aria-hidden />
            {t.credentials}
          </Link>
          <a className="button button-ghost" href="v1/docs" target="_blank" rel="noreferrer">
            <BookOpen aria-hidden />
            {t.apiReference}
          </a>
          <Button variant="ghost" icon={LogOut} onClick={leave}>
            {t.logOut}
          </Button>
        </div>
      </div>
    </>
  );
}
