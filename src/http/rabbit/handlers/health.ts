import { Answer, type Call, type Handlers, sessionOf } from '../call.ts';

const OK = { status: 'ok' };

export const health = {
  async 'GET /api/aliveness-test/{vhost}'(call) {
    await sessionOf(call).sync();
    return takesMessages(call);
  },
  'GET /api/healthchecks/node': takesMessages,
  'GET /api/health/checks/alarms': takesMessages,
  'GET /api/health/checks/local-alarms': takesMessages,
  'GET /api/health/checks/ready-to-serve-clients': reachesStores,
  'GET /api/health/checks/is-in-service': reachesStores,
  'GET /api/health/checks/virtual-hosts': reachesStores,
} satisfies Partial<Handlers>;

function takesMessages({ broker }: Call): unknown {
  return verdict(broker.notReady);
}

/** A full disk does not fail this, because consumers must still be let in. */
function reachesStores({ broker }: Call): unknown {
  const isAway =
    broker.vhosts.some((vhost) => !broker.storeOf(vhost)) ||
    broker.services.some(({ engine }) => engine.gate.storeIsAway);
  return verdict(isAway ? broker.notReady : undefined);
}

function verdict(reason: string | undefined): unknown {
  return reason === undefined ? OK : new Answer(503, { status: 'failed', reason });
}
