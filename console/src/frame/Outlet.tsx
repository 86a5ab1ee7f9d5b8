import { CircleAlert, Compass } from 'lucide-react';
import { Component, type ReactNode, useEffect } from 'react';
import { isAway } from '../kit/connection.ts';
import { Button, Empty, Link, Page, useText } from '../kit/index.ts';
import { routeAt } from './routes.ts';
import { text } from './text.ts';

function Crashed(): ReactNode {
  const t = useText(text);
  // A browser never asks twice for a module that it failed to load, so it takes a reload when the broker is back.
  useEffect(() => isAway.subscribe(() => isAway.get() || location.reload()), []);
  return (
    <Page title={t.crashed}>
      <Empty
        icon={CircleAlert}
        title={t.crashedHint}
        action={<Button onClick={() => location.reload()}>{t.reload}</Button>}
      />
    </Page>
  );
}

class Boundary extends Component<{ children: ReactNode }, { hasCrashed: boolean }> {
  override state = { hasCrashed: false };

  static getDerivedStateFromError(): { hasCrashed: boolean } {
    return { hasCrashed: true };
  }

  override render(): ReactNode {
    return this.state.hasCrashed ? <Crashed /> : this.props.children;
  }
}

export function Outlet({ path }: { path: string }): ReactNode {
  const t = useText(text);
  const route = routeAt(path);
  if (!route)
    return (
      <Page title={t.notFound}>
        <Empty icon={Compass} title={<Link to="/">{t.toOverview}</Link>} />
      </Page>
    );
  return (
    <Boundary>
      <route.Page />
    </Boundary>
  );
}
