import { Refusal } from '../errors.ts';
import { CANCEL_EXCHANGE } from '../message/labels.ts';
import { headerTestOf } from '../routing/matchers.ts';
import { describe, requireSame, requireSameArguments } from './arguments.ts';
import { type BindingDefinition, type ExchangeDefinition, keyOf } from './definitions.ts';
import { type Caller, type Edit, refuseFrontQueue, refuseReservedName, requireExchange, requireQueue } from './edit.ts';
import { exchangeRulesOf } from './exchange-rules.ts';
import { requireRoomForName } from './policy-budget.ts';

export type ExchangeOptions = Omit<ExchangeDefinition, 'kind' | 'vhost'>;
export type BindingOptions = Omit<BindingDefinition, 'kind' | 'vhost'>;

export function declareExchange(edit: Edit, { vhost }: Caller, options: ExchangeOptions): void {
  refuseDefault(options.name);
  const definition: ExchangeDefinition = { kind: 'exchange', vhost, ...options };
  const current = edit.topology.vhost(vhost).exchanges.get(options.name)?.definition;
  if (!current) {
    exchangeRulesOf(definition);
    refuseReservedName('exchange', options.name);
    requireRoomForName(edit.topology.vhost(vhost), options.name);
    edit.put(definition);
    return;
  }
  const subject = describe('exchange', current);
  requireSame(subject, 'type', options.type, current.type);
  requireSame(subject, 'durable', options.durable, current.durable);
  requireSame(subject, 'auto_delete', options.autoDelete, current.autoDelete);
  requireSame(subject, 'internal', options.internal, current.internal);
  requireSameArguments(subject, ['alternate-exchange'], options.arguments, current.arguments);
}

export function checkExchange(edit: Edit, { vhost }: Caller, name: string): void {
  refuseDefault(name);
  requireExchange(edit.topology.vhost(vhost), name);
}

export function deleteExchange(
  edit: Edit,
  { vhost }: Caller,
  { name, ifUnused }: { name: string; ifUnused: boolean },
): void {
  refuseDefault(name);
  refuseReservedName('exchange', name);
  const exchange = edit.topology.vhost(vhost).exchanges.get(name);
  if (!exchange) return;
  if (ifUnused && exchange.bindings.size > 0) {
    throw new Refusal('conflict', `${describe('exchange', exchange.definition)} in use`);
  }
  edit.dropExchange(exchange);
  edit.dropUnbound();
}

export function bind(edit: Edit, caller: Caller, options: BindingOptions): void {
  const definition = bindingOf(caller, options);
  const vhost = edit.topology.vhost(caller.vhost);
  const source = requireExchange(vhost, options.source);
  if (options.destinationKind === 'queue') requireQueue(edit.topology, caller, options.destination);
  else requireExchange(vhost, options.destination);
  if (source.rules.match === 'headers') headerTestOf(options.arguments);
  if (!source.bindings.has(keyOf(definition))) edit.put(definition);
}

export function unbind(edit: Edit, caller: Caller, options: BindingOptions): void {
  const definition = bindingOf(caller, options);
  const binding = edit.topology.vhost(caller.vhost).exchanges.get(options.source)?.bindings.get(keyOf(definition));
  if (!binding) return;
  if (options.destinationKind === 'queue') requireQueue(edit.topology, caller, options.destination);
  edit.dropBinding(binding);
  edit.dropUnbound();
}

function bindingOf({ vhost }: Caller, options: BindingOptions): BindingDefinition {
  refuseDefault(options.source);
  if (options.destinationKind === 'exchange') refuseDefault(options.destination);
  else refuseFrontQueue(options.destination);
  if (
    options.source === CANCEL_EXCHANGE ||
    (options.destinationKind === 'exchange' && options.destination === CANCEL_EXCHANGE)
  ) {
    throw new Refusal(
      'access-refused',
      `${CANCEL_EXCHANGE} routes nothing, and cannot be bound: publish to it directly`,
    );
  }
  return { kind: 'binding', vhost, ...options };
}

function refuseDefault(name: string): void {
  if (name === '') throw new Refusal('access-refused', 'operation not permitted on the default exchange');
}
