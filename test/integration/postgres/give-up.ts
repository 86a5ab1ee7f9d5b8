import { expect, vi } from 'vitest';
import { openStore } from '../../../src/stores.ts';

/** Has the node taken for dead, and resolves when it has joined again. */
export async function giveUp(broker, store) {
  // A node that starts retires those that look silent.
  const { node } = broker.server.broker.storeOf('/');
  await store.sql(`
      create function silence() returns trigger language plpgsql as $$ begin new.seen_at = '2000-01-01'; return new; end $$;
      create trigger silence before update on nodes for each row when (new.id = '${node}') execute function silence();
      update nodes set beats = beats`);
  await (await openStore(broker.config, broker)).close();
  expect(await store.sql('select from nodes where id = $1', [node])).toEqual([]);
  await vi.waitFor(() => expect(broker.server.broker.storeOf('/')?.node ?? node).not.toBe(node), 30_000);
}
