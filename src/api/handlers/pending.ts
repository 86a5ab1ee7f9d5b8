import type { Filter, Paging, PendingMessage, Target, When } from '../../core/control/types.ts';
import { exportOf } from '../export.ts';
import { child, defined, invalid } from '../fields.ts';
import { PAGE_DEFAULT } from '../limits.ts';
import { instantReader, requireWhen } from '../times.ts';
import type * as T from '../types.ts';
import { pendingView } from '../views.ts';
import type { Handlers, Request } from './request.ts';

const DESTINATIONS = ['queue', 'exchange', 'topic'] as const;

function handlersBy(targetOf: (name: string) => Target): {
  get: Handlers['getById'];
  reschedule: Handlers['rescheduleById'];
  cancel: Handlers['cancelById'];
  release: Handlers['releaseById'];
} {
  const move = async ({ session, name, input }: Request<T.BodyLimit>, when: When): Promise<T.PendingMessage> =>
    pendingView(await session.control.reschedule(targetOf(name), when), session, input);
  return {
    get: async ({ session, name, input }) => pendingView(await session.control.inspect(targetOf(name)), session, input),
    reschedule: async (request) => move(request, requireWhen(request.input, request.clock.now())),
    cancel: async ({ session, name }) => void (await session.control.cancel(targetOf(name))),
    release: (request) => move(request, { delayMs: 0 }),
  };
}

const byId = handlersBy((id) => ({ id }));
const byKey = handlersBy((key) => ({ key }));

export const pending = {
  list: (request) => page(request, (message) => pendingView(message, request.session, request.input)),
  export: (request) => page(request, (message) => exportOf(message, request.session)),
  count: async ({ session, input, clock }) => ({ count: await session.control.count(filterOf(input, clock.now())) }),
  getById: byId.get,
  rescheduleById: byId.reschedule,
  cancelById: byId.cancel,
  releaseById: byId.release,
  getByKey: byKey.get,
  rescheduleByKey: byKey.reschedule,
  cancelByKey: byKey.cancel,
  releaseByKey: byKey.release,
} satisfies Partial<Handlers>;

async function page<View>(
  { session, input, clock }: Request<T.Filter & T.Paging & T.BodyLimit>,
  viewOf: (message: PendingMessage) => View,
): Promise<T.Page<View>> {
  const { items, next } = await session.control.listAs(
    viewOf,
    filterOf(input, clock.now()),
    pagingOf(input),
    input.bodyBytesMax,
  );
  return defined({ messages: items, next });
}

export function pagingOf({ limit = PAGE_DEFAULT, cursor }: T.Paging): Paging {
  return { limit, cursor };
}

export function laneOf(choice: Pick<T.Filter, (typeof DESTINATIONS)[number]>, path = ''): T.LaneName | undefined {
  const [one, other] = DESTINATIONS.filter((field) => choice[field] !== undefined);
  if (other) throw invalid(child(path, other), `cannot stand with ${one}; a message is in one lane`);
  return one && { kind: one === 'queue' ? one : 'exchange', name: choice[one] as string };
}

export function filterOf(input: T.Filter, now: number, path = ''): Filter {
  const { state, reason, keyPrefix } = input;
  if (reason !== undefined && (state ?? 'parked') !== 'parked')
    throw invalid(child(path, 'reason'), 'is for parked messages; leave it out, or choose the state parked');
  const lane = laneOf(input, path);
  // An unset variable in a script must not turn "cancel these keys" into "cancel all".
  if (keyPrefix === '')
    throw invalid(child(path, 'keyPrefix'), 'must not be empty; leave it out to choose every message');
  const instantOf = instantReader(input, now, path);
  return defined<Filter>({
    state,
    reason,
    lane,
    keyPrefix,
    dueFrom: instantOf('dueFrom', input.dueFrom),
    dueBefore: instantOf('dueBefore', input.dueBefore),
  });
}
