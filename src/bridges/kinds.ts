import type { BridgeKind } from './kind.ts';

export interface KnownKind {
  /** It is shown in the status, so it never changes. */
  readonly name: string;
  readonly schemes: readonly string[];
  load(): Promise<{ readonly kind: BridgeKind }>;
}

export const RABBITMQ: KnownKind = {
  name: 'rabbitmq',
  schemes: ['amqp', 'amqps'],
  load: () => import('./rabbitmq/index.ts'),
};

const REDIS: KnownKind = {
  name: 'redis',
  schemes: ['redis', 'rediss', 'valkey', 'valkeys'],
  load: () => import('./redis/index.ts'),
};

const KAFKA: KnownKind = { name: 'kafka', schemes: ['kafka', 'kafkas'], load: () => import('./kafka/index.ts') };

export const KINDS: readonly KnownKind[] = [RABBITMQ, KAFKA, REDIS];

export function kindOf({ protocol }: URL): KnownKind | undefined {
  return KINDS.find(({ schemes }) => schemes.includes(protocol.slice(0, -1)));
}
