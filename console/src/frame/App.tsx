import './frame.css';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Lock } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { Identity } from '../../../src/client/index.ts';
import { setBrokerNow } from '../kit/clock.ts';
import { broker, isAway, isLoggedOut, isUnreachable } from '../kit/connection.ts';
import { VhostContext } from '../kit/data.ts';
import { Empty, isolate, Link, Loading, Page, useText } from '../kit/index.ts';
import { usePlace } from '../kit/location.ts';
import { rightsOf } from '../kit/rights.ts';
import { LoadFailure } from '../kit/States.tsx';
import { useStore } from '../kit/store.ts';
import { Toasts } from '../kit/Toasts.tsx';
import { Frame } from './Frame.tsx';
import { Login } from './Login.tsx';
import { Outlet } from './Outlet.tsx';
import { text } from './text.ts';

interface Standing {
  vhost: string;
  vhosts: string[];
  identity: Identity;
}

/** Who the user is and where, and what time it is there. No page is shown before all of that is known. */
async function loadStanding(wanted: string | undefined, signal: AbortSignal): Promise<Standing> {
  const vhosts = await broker.vhosts({ signal }).catch((error: unknown) => {
    if (isUnreachable(error)) isAway.set(true);
    throw error;
  });
  isAway.set(false);
  const vhost = wanted ?? (vhosts.includes('/') ? '/' : (vhosts[0] ?? '/'));
  const isOpen = vhosts.includes(vhost);
  const tarry = isOpen ? broker.withVhost(vhost) : broker;
  const [identity] = await Promise.all([
    tarry.whoami({ signal }),
    // A vhost whose store is down has no time to give, and must not keep the user from the others.
    isOpen &&
      tarry.stats({ signal }).then(
        ({ now }) => setBrokerNow(now),
        () => {},
      ),
  ]);
  return { vhost, vhosts, identity };
}

function NoVhost({ vhost, vhosts: [other] }: Standing): ReactNode {
  const t = useText(text);
  return (
    <Page title={other === undefined ? t.noVhost : t.unknownVhost(isolate(vhost))}>
      <Empty
        icon={Lock}
        title={t.noVhostHint}
        action={
          other !== undefined && (
            <Link to="/" params={{ vhost: other }} button="default">
              {t.openVhost(isolate(other))}
            </Link>
          )
        }
      />
    </Page>
  );
}

function Vhost({ standing, isChanging }: { standing: Standing; isChanging: boolean }): ReactNode {
  const { vhost, vhosts, identity } = standing;
  const { path } = usePlace();
  const tarry = useMemo(() => (vhosts.includes(vhost) ? broker.withVhost(vhost) : undefined), [vhost, vhosts]);
  const rights = useMemo(() => rightsOf(identity), [identity]);
  const context = useMemo(() => tarry && { tarry, rights }, [tarry, rights]);
  const page = context ? <Outlet key={`${path}?${vhost}`} path={path} /> : <NoVhost {...standing} />;
  return (
    <Frame vhost={vhost} vhosts={vhosts} rights={rights}>
      <VhostContext value={context}>{isChanging ? <Loading /> : page}</VhostContext>
    </Frame>
  );
}

function LoggedIn(): ReactNode {
  const wanted = usePlace().params.vhost;
  const isDown = useStore(isAway);
  const { data, error, isPlaceholderData, refetch } = useQuery({
    queryKey: ['standing', wanted],
    queryFn: ({ signal }) => loadStanding(wanted, signal),
    // This is also what notices that the broker is back.
    refetchInterval: ({ state }) => (isDown || state.error ? 1000 : 15_000),
    placeholderData: keepPreviousData,
  });
  if (data) return <Vhost standing={data} isChanging={isPlaceholderData} />;
  return (
    <main className="login">{error ? <LoadFailure error={error} onRetry={() => void refetch()} /> : <Loading />}</main>
  );
}

export function App(): ReactNode {
  return (
    <>
      {useStore(isLoggedOut) ? <Login /> : <LoggedIn />}
      <Toasts />
    </>
  );
}
