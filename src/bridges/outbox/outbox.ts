import { SetupError } from '../../core/errors.ts';
import { withFields } from '../../core/log.ts';
import { parseAddress } from '../../store/postgres/address.ts';
import { Reader, type ReaderOptions } from './reader.ts';

export interface OutboxOptions extends Omit<ReaderOptions, 'address'> {
  readonly url: string;
  readonly vhostsByStore: readonly (readonly string[])[];
}

/** Takes what applications schedule and cancel by SQL. Resolves with the function that stops it. */
export async function startOutbox({ url, vhostsByStore, ...options }: OutboxOptions): Promise<() => Promise<void>> {
  const address = parseAddress(url);
  const log = withFields(options.log, { outbox: address.shown });
  const readers = vhostsByStore.map((vhosts) => new Reader({ ...options, address, log }, vhosts));
  const stop = async (): Promise<void> => {
    await Promise.all(readers.map((reader) => reader.stop()));
  };
  const starts = await Promise.allSettled(readers.map((reader) => reader.start()));
  const failed = starts.find((start) => start.status === 'rejected');
  if (!failed) return stop;
  await stop();
  throw new SetupError(`cannot use the outbox at ${address.shown}: ${failed.reason.message}`);
}
