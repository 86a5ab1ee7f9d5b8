import type { ReactNode } from 'react';
import { Page, Tabs, useIdentity, useParams, useText } from '../../kit/index.ts';
import { laneText } from '../lane/text.ts';
import { AccessKeys } from './AccessKeys.tsx';
import { History } from './History.tsx';
import { Permissions } from './Permissions.tsx';
import { Policies } from './Policies.tsx';
import { Tokens } from './Tokens.tsx';
import { text } from './text.ts';
import { Users } from './Users.tsx';

const PANELS = {
  users: Users,
  permissions: Permissions,
  tokens: Tokens,
  keys: AccessKeys,
  policies: Policies,
  history: History,
};

export default function AdminPage(): ReactNode {
  const t = useText(text);
  const l = useText(laneText);
  const { hasRole } = useIdentity();
  const [params, setParams] = useParams();
  let allowed: (keyof typeof PANELS)[] = ['tokens', 'keys'];
  if (hasRole('administrator')) allowed = ['users', 'permissions', 'tokens', 'keys', 'policies', 'history'];
  else if (hasRole('policymaker') || hasRole('monitoring')) allowed = ['policies', 'tokens', 'keys'];
  const tab = allowed.find((each) => each === params.tab) ?? allowed[0] ?? 'tokens';
  const Panel = PANELS[tab];
  return (
    <Page title={t.title} description={t.description}>
      <Tabs
        label={l.sections}
        value={tab}
        tabs={allowed.map((value) => ({ value, label: t.tabs[value] }))}
        onChange={(value) => setParams({ tab: value, q: undefined })}
      >
        <Panel />
      </Tabs>
    </Page>
  );
}
