import type { ReactNode } from 'react';
import icon from '../icon.svg';
import { Field, Link, navigate, type Rights, useText, visible } from '../kit/index.ts';
import { usePlace } from '../kit/location.ts';
import { SECTIONS } from './routes.ts';
import { text } from './text.ts';

interface SidebarProps {
  vhost: string;
  vhosts: readonly string[];
  rights: Rights;
  onNavigate?: () => void;
}

export function Sidebar({ vhost, vhosts, rights, onNavigate }: SidebarProps): ReactNode {
  const t = useText(text);
  const { path } = usePlace();
  return (
    <nav className="navigation" aria-label={t.navigation}>
      <div className="brand">
        <img src={icon} alt="" width={22} height={22} />
        Tarry
      </div>
      <Field label={t.vhost}>
        <select value={vhost} onChange={(event) => navigate(path, { vhost: event.target.value })}>
          {!vhosts.includes(vhost) && (
            <option value={vhost} disabled>
              —
            </option>
          )}
          {vhosts.map((name) => (
            <option key={name} value={name}>
              {visible(name)}
            </option>
          ))}
        </select>
      </Field>
      {SECTIONS.map(({ label, routes }) => (
        <div key={label ?? ''}>
          {label && <div className="navigation-label">{t[label]}</div>}
          {routes
            .filter((route) => route.isFor?.(rights) ?? true)
            .map((route) => (
              <Link
                key={route.path}
                to={route.path}
                aria-current={route.path === path ? 'page' : undefined}
                onClick={onNavigate}
              >
                <route.icon aria-hidden />
                {t[route.label]}
              </Link>
            ))}
        </div>
      ))}
    </nav>
  );
}
