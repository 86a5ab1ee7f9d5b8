import { CloudOff, Menu } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { isAway } from '../kit/connection.ts';
import { Button, Drawer, IconButton, type Rights, useText, words } from '../kit/index.ts';
import { usePlace } from '../kit/location.ts';
import { useStore } from '../kit/store.ts';
import { Account } from './Account.tsx';
import { Find } from './Find.tsx';
import { Sidebar } from './Sidebar.tsx';
import { text } from './text.ts';

interface FrameProps {
  vhost: string;
  vhosts: readonly string[];
  rights: Rights;
  children: ReactNode;
}

function AwayBanner(): ReactNode {
  const t = useText(text);
  const w = useText(words);
  if (!useStore(isAway)) return null;
  return (
    <div className="away" role="alert">
      <CloudOff aria-hidden />
      <strong>{w.away}</strong>
      <span>{t.awayHint}</span>
    </div>
  );
}

export function Frame({ children, ...sidebar }: FrameProps): ReactNode {
  const t = useText(text);
  const { path } = usePlace();
  const main = useRef<HTMLElement>(null);
  const lastPath = useRef(path);
  const [isMenuOpen, setMenuOpen] = useState(false);
  useEffect(() => {
    if (lastPath.current === path) return;
    lastPath.current = path;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [path]);
  return (
    <div className="frame">
      <div className="sidebar">
        <Button className="skip" onClick={() => main.current?.focus()}>
          {t.skip}
        </Button>
        <Sidebar {...sidebar} />
      </div>
      <header className="top">
        <div className="top-bar">
          <span className="menu-button">
            <IconButton icon={Menu} label={t.menu} onClick={() => setMenuOpen(true)} />
          </span>
          {sidebar.rights.may('read') && <Find />}
          <Account identity={sidebar.rights} />
        </div>
        <AwayBanner />
      </header>
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
      {isMenuOpen && (
        <Drawer title={t.menu} onClose={() => setMenuOpen(false)}>
          <Sidebar {...sidebar} onNavigate={() => setMenuOpen(false)} />
        </Drawer>
      )}
    </div>
  );
}
