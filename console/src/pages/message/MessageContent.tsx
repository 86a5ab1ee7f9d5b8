import type { ReactNode } from 'react';
import type { HeaderValue, PendingMessage } from '../../../../src/client/index.ts';
import { UserText, useText } from '../../kit/index.ts';
import { BodyView, type BodyViewProps } from './BodyView.tsx';
import { type CutBody, indentJson } from './body.ts';
import { Section } from './Section.tsx';
import { text } from './text.ts';

/** They go by their names in the API, in any language. */
const PROPERTIES = [
  'contentType',
  'contentEncoding',
  'group',
  'priority',
  'ttl',
  'messageId',
  'correlationId',
  'replyTo',
  'type',
  'appId',
  'userId',
  'timestamp',
] as const;

type Content = CutBody & Partial<Pick<PendingMessage, 'headers' | (typeof PROPERTIES)[number]>>;
type Pair = readonly [name: string, value: HeaderValue | undefined];

/** Text has its quotes, so that "1" is told from 1. */
function Pairs({ title, pairs }: { title: string; pairs: readonly Pair[] }): ReactNode {
  const given = pairs.filter(([, value]) => value !== undefined);
  if (given.length === 0) return null;
  return (
    <Section title={title}>
      <dl className="facts message-pairs">
        {given.map(([name, value]) => (
          <div key={name}>
            <dt>
              <UserText mono wrap>
                {name}
              </UserText>
            </dt>
            <dd>
              <UserText mono wrap>
                {indentJson(JSON.stringify(value))}
              </UserText>
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

/** The body, headers and properties of any message: pending, peeked at, or a recurring schedule's. */
export function MessageContent({ message, loadWhole }: BodyViewProps & { message: Content }): ReactNode {
  const t = useText(text);
  return (
    <>
      <BodyView message={message} loadWhole={loadWhole} />
      <Pairs title={t.headers} pairs={Object.entries(message.headers ?? {})} />
      <Pairs title={t.properties} pairs={PROPERTIES.map((name) => [name, message[name]])} />
    </>
  );
}
