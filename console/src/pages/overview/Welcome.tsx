import type { ReactNode } from 'react';
import { brokerUrl } from '../../kit/connection.ts';
import { Card, Code, Tabs, useIdentity, useParams, useTarry, useText } from '../../kit/index.ts';
import { SNIPPET_NAMES, snippetsFor } from './snippets.ts';
import { text } from './text.ts';

export function Welcome(): ReactNode {
  const t = useText(text);
  const { user } = useIdentity();
  const [params, setParams] = useParams();
  const name = SNIPPET_NAMES.find((known) => known === params.example) ?? 'curl';
  const isGuest = user === 'guest';
  const snippets = snippetsFor(brokerUrl, useTarry().vhost, `${user}:${isGuest ? 'guest' : 'PASSWORD'}`);
  return (
    <Card title={t.welcome} description={t.welcomeHint}>
      <Tabs
        label={t.snippets}
        value={name}
        onChange={(example) => setParams({ example }, { replace: true })}
        tabs={SNIPPET_NAMES.map((value) => ({ value, label: value }))}
      >
        <Code label={name}>{snippets[name]}</Code>
        <p className="muted">
          {!isGuest && `${t.passwordHint} `}
          {t.amqpHint}
        </p>
      </Tabs>
    </Card>
  );
}
