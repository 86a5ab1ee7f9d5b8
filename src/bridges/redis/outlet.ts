/* A sink into a list or a stream. A batch goes in whole or not at all, so a retry keeps the order. */

import type { Field } from '../../core/message/table.ts';
import { decimalText } from '../../core/message/table.ts';
import type { Outgoing, SinkPlan } from '../kind.ts';
import type { Address } from './address.ts';
import { type Argument, Link } from './link.ts';

export const PUSHES = { right: 'RPUSH', left: 'LPUSH' } as const;

export type Target = { readonly list: string; readonly side: keyof typeof PUSHES } | { readonly stream: string };

export function outletPlan(address: Address, target: Target): SinkPlan {
  return {
    address: address.shown,
    async open({ signal }) {
      const link = await Link.open(address, signal);
      return {
        ended: link.ended,
        close: async () => link.close(),
        async send(batch) {
          if ('list' in target)
            await link.call(PUSHES[target.side], target.list, ...batch.map(({ message }) => message.body));
          else await link.transact(batch.map((one) => ['XADD', target.stream, '*', ...entryOf(one)]));
          return batch.map(() => 'sent');
        },
      };
    },
  };
}

function entryOf({ id, message: { body, properties } }: Outgoing): Argument[] {
  const entry: Argument[] = ['id', id, 'body', body];
  const contentType = properties.get('contentType');
  if (contentType !== undefined) entry.push('content-type', contentType);
  for (const [name, value] of properties.headers) {
    const flat = flatten(value);
    if (flat !== undefined) entry.push(`header:${name}`, flat);
  }
  return entry;
}

function flatten(value: Field): Argument | undefined {
  switch (value.type) {
    case 'text':
      return value.exact ?? value.value;
    case 'bytes':
      return value.value;
    case 'integer':
    case 'float':
    case 'timestamp':
      return String(value.exact ?? value.value);
    case 'boolean':
      return String(value.value);
    case 'decimal':
      return decimalText(value);
    default:
      return undefined;
  }
}
