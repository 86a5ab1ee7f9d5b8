import type { BridgeStatus } from '../../core/bridging/status.ts';
import type * as A from '../admin-types.ts';
import { defined } from '../fields.ts';
import { timestampOf } from '../times.ts';
import type { Handlers } from './request.ts';

export const bridges = {
  listBridges: async ({ broker, login }) => ({ bridges: (await broker.bridges(login)).sort(inOrder).map(bridgeOf) }),
} satisfies Partial<Handlers>;

function inOrder(a: BridgeStatus, b: BridgeStatus): number {
  const keyOf = ({ role, vhost, name }: BridgeStatus): string => [role, vhost, name].join('\0');
  return keyOf(a) < keyOf(b) ? -1 : 1;
}

function bridgeOf(status: BridgeStatus): A.Bridge {
  const { role, kind, name, vhost, address, state, since, lastError, counts, lag } = status;
  return defined({
    role,
    kind,
    name,
    vhost,
    address,
    state,
    since: timestampOf(since),
    lastError: lastError && { message: lastError.message, at: timestampOf(lastError.at) },
    counts,
    lag: defined({ messages: lag.messages, ms: lag.ms && Math.max(0, Math.round(lag.ms)) }),
  });
}
