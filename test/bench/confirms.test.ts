import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Confirms } from '../../bench/client/confirms.ts';

test('each publish counts once, however confirms are ordered and overlap', () => {
  const ack = fc.record({ deliveryTag: fc.integer({ min: 1, max: 12 }), multiple: fc.boolean() });
  fc.assert(
    fc.property(fc.array(ack), (acks) => {
      const confirms = new Confirms();
      const model = new Set<number>();
      for (const { deliveryTag, multiple } of acks) {
        confirms.add({ deliveryTag, multiple });
        for (let tag = multiple ? 1 : deliveryTag; tag <= deliveryTag; tag++) model.add(tag);
        expect(confirms.count).toBe(model.size);
      }
    }),
  );
});
